package control

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/onionctl/onionctl/torconf"
)

var (
	quotedString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// Tor's escapes are Go's, octal ones included, but for \'.
	goEscapes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`)
)

// printable makes the peer's text one short line that cannot steer a terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(fmt.Sprintf("%.500s", text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// unquote decodes a value if Tor has quoted it. Bine fails on the octal escapes of non-ASCII paths.
func unquote(value string) (string, error) {
	if !strings.HasPrefix(value, `"`) {
		return value, nil
	}
	text, err := strconv.Unquote(goEscapes.Replace(value))
	if err != nil {
		return "", fmt.Errorf("cannot read the quoted value %.80q", value)
	}
	return text, nil
}

// parseQuotedList reads quoted strings that are separated by spaces.
func parseQuotedList(text string) ([]string, error) {
	items := quotedString.FindAllString(text, -1)
	for i, item := range items {
		var err error
		if items[i], err = unquote(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// parseAuthLine finds the methods and the cookie's path in a PROTOCOLINFO reply.
func parseAuthLine(lines []string) (methods []string, cookieFile string) {
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "AUTH METHODS="); ok {
			list, rest, _ := strings.Cut(rest, " ")
			// A path that cannot be read is no path, which rules the cookie out.
			cookieFile, _ = unquote(quotedString.FindString(rest))
			return strings.Split(list, ","), cookieFile
		}
	}
	return nil, ""
}

// parseOptions reads a GETCONF reply. An option that is not set comes as its name alone.
func parseOptions(lines []string) ([]torconf.Option, error) {
	var options []torconf.Option
	for _, line := range lines {
		name, quoted, _ := strings.Cut(line, "=")
		value, err := unquote(quoted)
		if err != nil {
			return nil, err
		}
		if value != "" {
			options = append(options, torconf.Option{Name: name, Value: value})
		}
	}
	return options, nil
}

// parseServices groups the flat list of service options by directory.
func parseServices(options []torconf.Option) ([]torconf.Service, error) {
	var services []torconf.Service
	for _, option := range options {
		if option.Name == "HiddenServiceDir" {
			services = append(services, torconf.Service{Dir: option.Value})
			continue
		}
		if len(services) == 0 {
			return nil, fmt.Errorf("%.80q comes before any HiddenServiceDir", option.Name)
		}
		service := &services[len(services)-1]
		if option.Name == "HiddenServicePort" {
			service.Ports = append(service.Ports, option.Value)
		} else {
			service.Options = append(service.Options, option)
		}
	}
	return services, nil
}

// parseInfo finds the value of key in a GETINFO reply.
func parseInfo(lines []string, key string) (string, error) {
	for _, line := range lines {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			// Bine starts a value of several lines with a line break.
			return strings.TrimPrefix(value, "\r\n"), nil
		}
	}
	return "", fmt.Errorf("the reply lacks %s", key)
}
