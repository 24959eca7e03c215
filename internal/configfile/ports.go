package configfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/provision/config"
)

func (r *reader) ports(node *yaml.Node) []config.Port {
	if isNull(node) || node.Kind != yaml.ScalarNode && len(node.Content) == 0 {
		r.fail(node, "ports is empty; a service needs at least one, as in ports: [80:8080]")
		return nil
	}
	var ports []config.Port
	listed := map[config.Port]bool{}
	add := func(node *yaml.Node, text string) {
		port, err := parsePort(text, r.folderOf(node))
		switch {
		case err != nil:
			r.fail(node, "port %s: %v", quote(text), err)
		case listed[port]:
			r.fail(node, "port %s is listed twice; remove one", quote(text))
		default:
			listed[port] = true
			ports = append(ports, port)
		}
	}
	for _, item := range items(node) {
		if item.Kind != yaml.MappingNode || len(item.Content) == 0 {
			if text, ok := r.text(item, "a port"); ok {
				add(item, text)
			}
			continue
		}
		// With a space after its colon, "80: 8080" is a mapping to YAML.
		for _, e := range r.entries(item, "ports") {
			virtual, ok := r.text(e.key, "a port")
			if target, ok2 := r.text(e.value, "the target of a port"); ok && ok2 {
				add(e.key, virtual+":"+target)
			}
		}
	}
	return ports
}

// parsePort reads VIRTUAL, VIRTUAL:TARGET, or Tor's own VIRTUAL TARGET.
func parsePort(text, folder string) (config.Port, error) {
	virtualText, target := text, text
	if i := strings.IndexAny(text, ": "); i >= 0 {
		virtualText, target = text[:i], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[i:]), ":"))
	}
	if before, _, _ := strings.Cut(text, "unix:"); strings.Contains(before, ",") {
		return config.Port{}, errors.New("write several ports as a list, [80, 443], and a port with its target as 80:8080")
	}
	virtual, err := parsePortNumber(virtualText)
	if err != nil {
		if strings.Trim(virtualText, "-0123456789") != "" {
			err = fmt.Errorf("%w; the port of the onion address comes first, as in 80, 80:8080 or 80:10.0.0.5:8080", err)
		}
		return config.Port{}, err
	}
	endpoint, err := parseEndpoint(target, folder, virtual)
	return config.Port{Virtual: virtual, Target: endpoint}, err
}
