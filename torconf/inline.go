package torconf

import (
	"fmt"
	"strings"
)

// Inline returns the defaults file and torrc as two texts without includes or
// comments, which Tor reads as it would the files. It lets Tor verify a
// configuration that is not on disk yet. Each service's directory goes through
// rename, since verifying can write in it.
func (c *Config) Inline(rename func(dir string) string) (defaults, torrc []byte) {
	return inline(c.defaults, rename), inline(c.torrc, rename)
}

func inline(statements []*statement, rename func(string) string) []byte {
	var text []byte
	for _, s := range statements {
		if s.prefix != 0 {
			text = append(text, s.prefix)
		}
		text = append(text, s.key...)
		value := s.value
		if s.option.name == dirOption && value != "" {
			value = rename(value)
		}
		if value != "" {
			text = fmt.Appendf(text, " %s", breakEscaper.Replace(quote(value)))
		}
		text = append(text, '\n')
	}
	return text
}

// Other people's values may hold what ours never do.
var breakEscaper = strings.NewReplacer("\n", `\n`, "\r", `\r`)
