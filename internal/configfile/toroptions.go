package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/provision/config"
)

// ownTorOptions are those that onionctl sets for a private Tor, or that would take it out of onionctl's hands.
var ownTorOptions = []string{
	"ControlPort", "ControlPortWriteToFile", "ControlSocket", "CookieAuthentication", "CookieAuthFile", "DataDirectory",
	"DisableNetwork", "HashedControlPassword", "Log", "PidFile", "RunAsDaemon", "Sandbox", "SocksPort", "User",
}

// readTorOptions takes a list of torrc lines, or a mapping in which a list repeats an option.
func (r *reader) readTorOptions(node *yaml.Node, key string) {
	if isNull(node) {
		return
	}
	for _, item := range items(node) {
		if item.Kind == yaml.MappingNode {
			for _, e := range r.entries(item, key) {
				for _, value := range items(e.value) {
					r.addTorOption(e.key, e.key.Value, value)
				}
			}
		} else if line, ok := r.text(item, "a line in "+key); ok {
			name, value, _ := strings.Cut(line, " ")
			r.addTorOption(item, name, r.derive(item, value))
		}
	}
}

func (r *reader) addTorOption(node *yaml.Node, name string, value *yaml.Node) {
	lower := strings.ToLower(name)
	switch own := completion(name, ownTorOptions); {
	case !optionNameForm.MatchString(name):
		r.fail(node, "a line of tor.options must start with the name of a Tor option, as in 'UseBridges 1'")
	case strings.HasPrefix(lower, serviceOptionPrefix) || strings.HasPrefix(serviceOptionPrefix, lower):
		r.fail(node, "%s cannot go in tor.options; a service's own options go under its 'options:'", quote(name))
	case own == "DisableNetwork":
		r.fail(node, "onionctl sets DisableNetwork; use tor.offline")
	case own != "":
		r.fail(node, "onionctl decides %s for a private Tor; remove it, or run Tor yourself with 'manager: control'", own)
	default:
		if completion(name, []string{"ClientTransportPlugin", "ServerTransportPlugin"}) != "" {
			r.needTrust(node, "transport plugin")
		}
		r.cfg.Tor.Options = append(r.cfg.Tor.Options, config.Option{Name: name, Value: torText(r, value, name)})
	}
}
