package configfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// items returns the members of a list, or the node alone if it is no list.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	members := make([]*yaml.Node, len(node.Content))
	for i, member := range node.Content {
		members[i] = resolve(member)
	}
	return members
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's pairs, then those that merge keys add. A missing or null node has none.
func (r *reader) entries(node *yaml.Node, what string) []entry {
	if node == nil || isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		r.fail(node, "%s must be a mapping, with lines such as 'key: value'", what)
		return nil
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		folded := strings.ToLower(key.Value)
		switch line, repeated := lines[folded]; {
		case key.Kind != yaml.ScalarNode:
			r.fail(key, "a key in %s must be a plain word; is this a template that was not filled in?", what)
		case key.ShortTag() == "!!merge":
			for _, source := range items(value) {
				merged = append(merged, r.entries(source, "what << merges")...)
			}
		case repeated:
			r.fail(key, "the key %s is already set on line %d; remove one", quote(key.Value), line)
		default:
			lines[folded] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if folded := strings.ToLower(e.key.Value); lines[folded] == 0 {
			lines[folded] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}

// fields returns a mapping's values by key, and refuses keys that are not known.
// Keys that start with "x-" are skipped: they are a place for anchors and notes.
func (r *reader) fields(node *yaml.Node, what string, known []string) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, e := range r.entries(node, what) {
		switch name := e.key.Value; {
		case slices.Contains(known, name):
			values[name] = e.value
		case strings.HasPrefix(name, "x-"):
		case nearest(name, known) != "":
			r.fail(e.key, "unknown key %s in %s; did you mean %q?", quote(name), what, nearest(name, known))
		default:
			r.fail(e.key, "unknown key %s in %s; the keys there are %s", quote(name), what, strings.Join(known, ", "))
		}
	}
	return values
}
