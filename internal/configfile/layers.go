package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

const workerFlag = "worker"

// AddFlags adds the flags that override settings: those that are named, or else all. They take
// plain text, so that Load checks a value in the same way wherever it comes from.
func AddFlags(flags *pflag.FlagSet, only ...string) {
	for _, s := range settings {
		switch {
		case s.flag == "" || only != nil && !slices.Contains(only, s.flag):
		case s.flag == workerFlag:
			flags.StringArray(s.flag, nil, s.usage)
		default:
			flags.String(s.flag, "", s.usage)
		}
	}
}

func (s setting) variable() string {
	return "ONIONCTL_" + strings.ToUpper(strings.ReplaceAll(s.key, ".", "_"))
}

// readSettings reads each setting from the highest layer that has it: flag, environment, file.
func (r *reader) readSettings(sections map[string]map[string]*yaml.Node, flags *pflag.FlagSet) error {
	layers := viper.New()
	for _, s := range settings {
		section, name := s.place()
		inFile := sections[section][name]
		if inFile != nil {
			// The file is viper's lowest layer, and holds nodes so that text and line survive.
			layers.SetDefault(s.key, inFile)
			s.read(r, inFile, s.key) // a fault is one even while a flag hides it
			r.given[s.key] = inFile
		}
		source, err := s.bind(layers, flags)
		if err != nil {
			return fmt.Errorf("%s: %w", s.key, err)
		}
		if override := r.outsideNode(layers.Get(s.key), source); override != nil {
			s.read(r, override, s.key)
			r.given[s.key] = override
		}
	}
	return nil
}

// bind returns the name of the flag or the variable that would override the file.
func (s setting) bind(layers *viper.Viper, flags *pflag.FlagSet) (source string, err error) {
	if !s.fileOnly {
		source, err = s.variable(), layers.BindEnv(s.key, s.variable())
	}
	if flags != nil && flags.Changed(s.flag) {
		source, err = "--"+s.flag, errors.Join(err, layers.BindPFlag(s.key, flags.Lookup(s.flag)))
	}
	return source, err
}

// outsideNode wraps the value of a flag or a variable. For any other it returns nil.
func (r *reader) outsideNode(value any, source string) *yaml.Node {
	var node *yaml.Node
	switch value := value.(type) {
	case string:
		node = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	case []string:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, member := range value {
			node.Content = append(node.Content, r.outsideNode(member, source))
		}
	default:
		return nil
	}
	r.outside[node] = source
	return node
}

// derive returns a node for a part of another's text, with the same origin.
func (r *reader) derive(from *yaml.Node, text string) *yaml.Node {
	if source, ok := r.outside[from]; ok {
		return r.outsideNode(text, source)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: from.Line}
}
