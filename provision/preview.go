package provision

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/onionctl/onionctl/torconf"
)

const afterSearch = "after the search, "

// preview returns the plan's report with what follows once every key is found.
func (j *job) preview(p *plan) (*Report, error) {
	report := p.report()
	if report.Diff = diffOf(p.patch.Edits); len(p.searches()) == 0 {
		return report, nil
	}
	final, err := j.patch(p.conf, p.finalLines())
	if err != nil {
		return nil, err
	}
	report.Diff = diffOf(final.Edits)
	for i, s := range p.services {
		if s.searching() {
			report.Services[i].Actions = append(report.Services[i].Actions, s.actionsAfterSearch()...)
		}
	}
	for _, edit := range final.Edits {
		report.Actions = append(report.Actions, afterSearch+"patch "+edit.Path)
	}
	report.Actions = append(report.Actions, afterSearch+p.loadAction())
	return report, nil
}

// secretLine matches the lines of torrc, in use or not, that a diff's context must not give away.
var secretLine = regexp.MustCompile(`(?im)^(.[ \t#+]*(?:Hashed\w*|\w*Password|\w*Authenticator|Socks5Proxy\w+|Bridge))[ \t].*$`)

func diffOf(edits []torconf.Edit) string {
	var diff strings.Builder
	for _, edit := range edits {
		diff.WriteString(udiff.Unified(edit.Path, edit.Path, string(edit.Old), string(edit.New)))
	}
	return secretLine.ReplaceAllString(diff.String(), "$1 (hidden)")
}
