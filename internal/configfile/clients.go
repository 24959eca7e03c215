package configfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/clientauth"
	"github.com/onionctl/onionctl/provision/config"
)

// maxClients returns how many clients fit the descriptor of a service with these options.
// Past that Tor runs on, but publishes nothing.
//
// A descriptor must stay under 50,000 bytes. Its outer layer is padded to a multiple of 10,000
// and then put in base64, which leaves that layer 30,000. Clients are padded to a multiple of 16.
func maxClients(options []config.Option) int {
	const room, fixed, perIntroPoint, perClient = 30_000, 450, 1030, 70
	introPoints := minIntroPoints
	for _, option := range options {
		if n, err := strconv.Atoi(option.Value); err == nil && option.Name == introPointsOption {
			introPoints = max(n, minIntroPoints)
		}
	}
	return (room - fixed - introPoints*perIntroPoint) / perClient / 16 * 16
}

var clientKeys = []string{"name", "key"}

func (r *reader) clients(list *yaml.Node, limit int) (clients []config.Client, public bool) {
	switch {
	case list.Kind == yaml.ScalarNode && strings.EqualFold(list.Value, "none"):
		return nil, true
	case isNull(list) || list.Kind == yaml.SequenceNode && len(list.Content) == 0:
		r.fail(list, "clients is empty, and Tor would let everyone in; list a client, write 'clients: none' to open the service, "+
			"or 'state: absent' to shut it")
		return nil, false
	case list.Kind != yaml.SequenceNode:
		r.fail(list, "clients must be 'none' or a list of {name: NAME, key: KEY}")
		return nil, false
	case len(list.Content) > limit:
		r.fail(list, "there are %d clients, and this service's descriptor holds %d; split the service", len(list.Content), limit)
		return nil, false
	}
	names := map[string]int{}
	keys := map[config.ClientKey]int{}
	for _, node := range items(list) {
		if node.Kind != yaml.MappingNode {
			r.fail(node, "a client must be a mapping, {name: NAME, key: KEY}; 'onionctl client new' prints one")
			continue
		}
		fields := r.fields(node, "a client", clientKeys)
		name := r.name(node, fields["name"], "client")
		r.claimName(names, name, fields["name"], "client")
		key, ok := r.clientKey(node, fields["key"])
		if !ok {
			continue
		}
		if line, taken := keys[key]; taken {
			r.fail(fields["key"], "the client on line %d has the same key, so neither could be revoked alone; give each its own", line)
		}
		keys[key] = fields["key"].Line
		clients = append(clients, config.Client{Name: name, Key: key})
	}
	return clients, false
}

func (r *reader) clientKey(client, node *yaml.Node) (config.ClientKey, bool) {
	if node == nil {
		r.fail(client, "this client has no key; 'onionctl client new' makes one")
		return config.ClientKey{}, false
	}
	text, ok := r.text(node, "key")
	if !ok {
		return config.ClientKey{}, false
	}
	key, err := clientauth.ParsePublic(text)
	if err != nil {
		r.fail(node, "%v", err)
	}
	return key, err == nil
}
