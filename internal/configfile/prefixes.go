package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/internal/redact"
)

func (r *reader) prefixes(node *yaml.Node) []string {
	members := items(node)
	if len(members) == 0 {
		r.fail(node, "the list of prefixes is empty; remove it to take any address")
	}
	var prefixes []string
	for _, item := range members {
		if item.Kind != yaml.ScalarNode {
			r.fail(item, "YAML reads this prefix as a list or a mapping; %s", quoteAdvice)
			continue
		}
		text, ok := r.letters(item, "prefix")
		if !ok {
			continue
		}
		p, err := pattern.Parse(text)
		switch {
		case err == nil:
			prefixes = append(prefixes, p.String())
		case node.Style&yaml.FlowStyle != 0 && item.Style == 0 && strings.Contains(text, "-"):
			r.fail(item, "YAML reads the class around %s as a list; %s", quote(text), quoteAdvice)
		case strings.Contains(text, ","):
			r.fail(item, "prefix %s holds a comma; write several as a list, as in prefix: [blog, news]", quote(text))
		case len(text) > pattern.MaxLength && redact.Keys(text) != text:
			// The error of Parse shows the start of the text, which may be too short to be redacted.
			r.fail(item, "this prefix is longer than the limit of %d characters; for a key that exists, use import", pattern.MaxLength)
		default:
			r.fail(item, "%s", redact.Keys(err.Error()))
		}
	}
	return prefixes
}

// checkPrefixSet refuses now what one search for all the services would refuse later.
func (r *reader) checkPrefixSet(services *yaml.Node) {
	var all []string
	for _, service := range r.cfg.Services {
		all = append(all, service.Prefixes...)
	}
	if len(all) == 0 {
		return
	}
	if _, err := pattern.Compile(all...); err != nil {
		r.fail(services, "%v", err)
	}
}
