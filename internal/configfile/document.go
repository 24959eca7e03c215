package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxNodes bounds the work that aliases can multiply.
const maxNodes = 1_000_000

// document returns the file's one mapping, or nil after a fault that ends the reading.
func (r *reader) document(content []byte) *yaml.Node {
	content, _, err := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), content)
	if err != nil {
		r.at(0, err.Error())
		return nil
	}
	if i := bytes.IndexFunc(content, notYAML); i >= 0 {
		r.at(1+bytes.Count(content[:i], []byte("\n")),
			"a control character is here; the configuration must be a YAML text file, in UTF-8")
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var first yaml.Node
	if err = decoder.Decode(&first); err != nil && !errors.Is(err, io.EOF) {
		r.syntaxError(err, string(content))
		return nil
	}
	if err == nil {
		r.refuseMoreDocuments(decoder)
	}
	if len(first.Content) == 0 || isNull(first.Content[0]) {
		r.at(0, "the configuration is empty; list your services under 'services:', or write 'services: []' for none")
		return nil
	}
	root := first.Content[0]
	if root.Kind != yaml.MappingNode {
		r.fail(root, "this is no onionctl configuration: one is a YAML mapping with the key 'services'")
		return nil
	}
	if expandedSize(root, map[*yaml.Node]int{}) > maxNodes {
		r.at(0, fmt.Sprintf("an anchor holds itself, or the file with its aliases expanded passes the limit of %d values", maxNodes))
		return nil
	}
	return root
}

func notYAML(c rune) bool { return unicode.IsControl(c) && !strings.ContainsRune("\t\r\n", c) }

func (r *reader) refuseMoreDocuments(decoder *yaml.Decoder) {
	const message = "a second YAML document would be ignored; remove the --- and keep one list of services"
	var next yaml.Node
	if err := decoder.Decode(&next); err == nil {
		r.fail(&next, message)
	} else if !errors.Is(err, io.EOF) {
		line, _ := splitYAMLError(err)
		r.at(line, message)
	}
}

// expandedSize counts the nodes with aliases followed. It is above maxNodes for a cycle.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	node = resolve(node)
	if size, ok := anchored[node]; ok {
		return size
	}
	if node.Anchor != "" {
		anchored[node] = maxNodes + 1
	}
	size := 1 + len(node.Value)/64 // a long text costs as much to check as many short ones
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), maxNodes+1)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
