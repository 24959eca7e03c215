package configfile

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/redact"
)

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func splitYAMLError(err error) (line int, problem string) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1]) // 0 where the parser names no line
	return line, redact.Keys(parts[2])
}

const quoteAdvice = `quote a pattern, as in prefix: "[a-f]?log"`

// syntaxAdvice lists the usual causes of a syntax error, by the look of the line.
var syntaxAdvice = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^```"), "remove the lines of backticks"},
	{regexp.MustCompile(`^[^#]*\x{a0}`), "replace the no-break spaces with plain ones"},
	{regexp.MustCompile(`^[^#"']*\[[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*\]`), `quote a port with an IPv6 address, as in "80:[::1]:8080"`},
	{regexp.MustCompile(`^[^#]*prefix: *(\[([^#"']|"[^"]*"|'[^']*')*[\[?]|\[[^\]#"']*\][^\s,}]|[?*])`), quoteAdvice},
	{regexp.MustCompile(`^ *- +\[[^\]#"']*\]\S`), quoteAdvice},
}

func (r *reader) syntaxError(err error, text string) {
	line, problem := splitYAMLError(err)
	// The parser names the line where the enclosing list or mapping starts, or one beside it.
	lines := strings.Split(text, "\n")
	for i := max(line-2, 0); i < len(lines); i++ {
		for _, cause := range syntaxAdvice {
			if cause.line.MatchString(lines[i]) {
				r.at(i+1, fmt.Sprintf("bad YAML (%s); %s", problem, cause.advice))
				return
			}
		}
	}
	r.at(failingLine(lines, err), fmt.Sprintf("bad YAML near this line (%s); check indents, brackets and quotes", problem))
}

// failingLine returns the line up to which the text already fails with this error.
func failingLine(lines []string, failure error) int {
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		err := yaml.Unmarshal([]byte(strings.Join(lines[:last+1], "\n")+"\n"), new(yaml.Node))
		return err != nil && err.Error() == failure.Error()
	})
}
