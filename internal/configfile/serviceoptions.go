package configfile

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/provision/config"
)

const (
	serviceOptionPrefix = "hiddenservice"
	introPointsOption   = "HiddenServiceNumIntroductionPoints"
	minIntroPoints      = 3 // and Tor's default
)

// valueReader checks an option's value and spells it as Tor wants it.
type valueReader func(r *reader, node *yaml.Node, name string) string

var serviceOptionValues = map[string]valueReader{
	"HiddenServiceAllowUnknownPorts":         torBoolean,
	"HiddenServiceEnableIntroDoSBurstPerSec": torNumber(0, math.MaxInt32),
	"HiddenServiceEnableIntroDoSDefense":     torBoolean,
	"HiddenServiceEnableIntroDoSRatePerSec":  torNumber(0, math.MaxInt32),
	"HiddenServiceExportCircuitID":           torChoice("haproxy", "none"),
	"HiddenServiceMaxStreams":                torNumber(0, math.MaxUint16),
	"HiddenServiceMaxStreamsCloseCircuit":    torBoolean,
	introPointsOption:                        torNumber(minIntroPoints, 20),
	"HiddenServiceOnionBalanceInstance":      torBoolean,
	"HiddenServicePoWDefensesEnabled":        torBoolean,
	"HiddenServicePoWQueueBurst":             torNumber(0, math.MaxInt32),
	"HiddenServicePoWQueueRate":              torNumber(0, math.MaxInt32),
	"HiddenServiceVersion":                   torVersion,
}

const globalOption = "applies to the whole Tor, not to one service; put it in torrc"

var refusedServiceOptions = map[string]string{
	"HiddenServiceAuthorizeClient":  "belongs to version 2 services, which Tor no longer runs; use clients",
	"HiddenServiceDir":              "is set by onionctl; use dir",
	"HiddenServiceDirGroupReadable": "would open the key directory, which onionctl keeps at mode 0700; 'onionctl status' gives the address",
	"HiddenServiceNonAnonymousMode": globalOption,
	"HiddenServiceOptions":          "is only a name that Tor gives the whole group; remove it",
	"HiddenServicePort":             "is set by onionctl; use ports",
	"HiddenServiceSingleHopMode":    globalOption,
	"HiddenServiceStatistics":       globalOption,
}

var knownServiceOptions = slices.Concat(slices.Sorted(maps.Keys(serviceOptionValues)), slices.Sorted(maps.Keys(refusedServiceOptions)))

var optionNameForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

func torBoolean(r *reader, node *yaml.Node, name string) string {
	if r.boolean(node, name) {
		return "1"
	}
	return "0"
}

func torNumber(low, high int) valueReader {
	return func(r *reader, node *yaml.Node, name string) string {
		return strconv.Itoa(r.number(node, name, low, high))
	}
}

func torChoice(choices ...string) valueReader {
	return func(r *reader, node *yaml.Node, name string) string { return r.choice(node, name, choices...) }
}

func torVersion(r *reader, node *yaml.Node, name string) string {
	text, ok := r.text(node, name)
	if ok && text != "3" {
		r.fail(node, "%s can only be 3: Tor no longer runs version 2 services", name)
	}
	return text
}

// torText reads the value of an option that onionctl does not know; Tor will judge it.
func torText(r *reader, node *yaml.Node, name string) string {
	if node.ShortTag() == "!!bool" {
		return torBoolean(r, node, quote(name))
	}
	text, _ := r.text(node, quote(name))
	return text
}

func (r *reader) serviceOptions(node *yaml.Node) []config.Option {
	var options []config.Option
	for _, e := range r.entries(node, "options") {
		if name, read := r.serviceOption(e.key); read != nil {
			options = append(options, config.Option{Name: name, Value: read(r, e.value, name)})
		}
	}
	return options
}

// serviceOption returns an option's name as Tor spells it, and a nil reader after a fault.
// An option of a newer Tor passes, unless it looks like a slip for one that is known.
func (r *reader) serviceOption(key *yaml.Node) (string, valueReader) {
	name := key.Value
	if !optionNameForm.MatchString(name) || !strings.HasPrefix(strings.ToLower(name), serviceOptionPrefix) {
		r.fail(key, "%s is no per-service option: those start with HiddenService, and others go in torrc", quote(name))
		return "", nil
	}
	known := completion(name, knownServiceOptions)
	if known == "" {
		known = nearest(name, knownServiceOptions)
	}
	switch reason, refused := refusedServiceOptions[known]; {
	case known == "":
		return name, torText
	case !strings.EqualFold(name, known):
		r.fail(key, "unknown option %s; did you mean %s?", quote(name), known)
	case refused:
		r.fail(key, "%s %s", known, reason)
	default:
		return known, serviceOptionValues[known]
	}
	return "", nil
}

// completion returns the first of the options that Tor could take name for: it ignores case,
// and accepts the start of a name.
func completion(name string, options []string) string {
	for _, option := range options {
		if len(name) <= len(option) && strings.EqualFold(name, option[:len(name)]) {
			return option
		}
	}
	return ""
}
