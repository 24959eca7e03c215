package configfile

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/provision/config"
)

const maxServices = 10_000

var serviceKeys = []string{"name", "dir", "prefix", "ports", "import", "clients", "options", "state"}

var nameForm = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

// CheckName refuses what cannot name a service or a client: both become file names.
func CheckName(name string) error {
	if !nameForm.MatchString(name) {
		return fmt.Errorf("the name %s is no plain folder name; use up to 64 letters, digits, '_', '-' and '.', "+
			"and do not start with '-' or '.'", quote(name))
	}
	return nil
}

// placedService is a service with its nodes, for faults that show only among the others.
type placedService struct {
	config.Service
	fields map[string]*yaml.Node
}

func (r *reader) readServices(root, list *yaml.Node) {
	// A file that was cut short must not take every service out of torrc.
	const advice = "list your services under it, or write 'services: []' for none"
	switch {
	case list == nil:
		r.fail(root, "the key 'services' is missing; %s", advice)
		return
	case isNull(list):
		r.fail(list, "services is empty; %s", advice)
		return
	case list.Kind != yaml.SequenceNode:
		r.fail(list, "services must be a list, in which each service starts with '- name: NAME'")
		return
	case len(list.Content) > maxServices:
		r.fail(list, "there are %d services, more than the limit of %d", len(list.Content), maxServices)
		return
	}
	var placed []placedService
	names := map[string]int{}
	for _, node := range items(list) {
		if node.Kind != yaml.MappingNode {
			r.fail(node, "a service must be a mapping that starts with '- name: NAME'")
			continue
		}
		fields := r.fields(node, "a service", serviceKeys)
		service := r.service(node, fields)
		if r.claimName(names, service.Name, fields["name"], "service") {
			placed = append(placed, placedService{service, fields})
			r.cfg.Services = append(r.cfg.Services, service)
		}
	}
	r.checkFolders(placed)
	r.checkPrefixSet(list)
}

func (r *reader) service(node *yaml.Node, fields map[string]*yaml.Node) config.Service {
	service := config.Service{Name: r.name(node, fields["name"], "service")}
	if n := fields["dir"]; n != nil {
		service.Dir = r.path(n, "dir")
	}
	if n := fields["prefix"]; n != nil {
		service.Prefixes = r.prefixes(n)
	}
	if n := fields["import"]; n != nil {
		service.Import = r.path(n, "import")
	}
	service.Options = r.serviceOptions(fields["options"])
	if n := fields["clients"]; n != nil {
		service.Clients, service.Public = r.clients(n, maxClients(service.Options))
	}
	if n := fields["state"]; n != nil {
		service.Absent = r.choice(n, "state", "present", "absent") == "absent"
	}
	if n := fields["ports"]; n != nil {
		service.Ports = r.ports(n)
	} else if !service.Absent {
		r.fail(node, "this service has no ports; add at least one, as in ports: [80:8080]")
	}
	return service
}

// name reads the name of a service or a client, and returns "" after a fault.
func (r *reader) name(owner, node *yaml.Node, kind string) string {
	if node == nil {
		r.fail(owner, "this %s has no name; add one with 'name:'", kind)
		return ""
	}
	name, ok := r.letters(node, "name")
	if err := CheckName(name); ok && err != nil {
		r.fail(node, "%v", err)
		return ""
	}
	return name
}

// claimName reports whether a name is valid and the first of its kind, in any case.
func (r *reader) claimName(lines map[string]int, name string, node *yaml.Node, kind string) bool {
	if name == "" {
		return false
	}
	if line, taken := lines[strings.ToLower(name)]; taken {
		r.fail(node, "the %s on line %d is also named %s; rename one", kind, line, quote(name))
		return false
	}
	lines[strings.ToLower(name)] = node.Line
	return true
}
