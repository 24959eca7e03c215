package provision

import (
	"slices"

	"github.com/onionctl/onionctl/internal/exit"
)

// outcome gathers, over the rounds of an apply, what was really done.
type outcome struct {
	report   *Report
	actions  []string
	diff     string
	services map[string][]string // actions by name
	// reloaded are the services that Tor has read anew; for the fresh ones it has a new descriptor to publish.
	reloaded, fresh map[string]bool
	// searched tells a later round's actions on Tor from those of the first, which read the same.
	searched bool
}

func newOutcome() *outcome {
	return &outcome{services: map[string][]string{}, reloaded: map[string]bool{}, fresh: map[string]bool{}}
}

// did records actions on a service, or with an empty name on Tor as a whole.
func (o *outcome) did(name string, actions ...string) {
	for _, action := range actions {
		switch {
		case name != "":
			o.services[name] = append(o.services[name], action)
		case o.searched:
			o.actions = append(o.actions, afterSearch+action)
		default:
			o.actions = append(o.actions, action)
		}
	}
}

// show makes the report describe the host as the plan found it.
func (o *outcome) show(p *plan) { o.report = p.report() }

// finished returns the report with what was done in place of what was planned, or nil without a plan.
func (o *outcome) finished() *Report {
	r := o.report
	if r == nil {
		return nil
	}
	r.Actions, r.Diff, r.Changed = append([]string{}, o.actions...), o.diff, len(o.actions) > 0
	for i := range r.Services {
		s := &r.Services[i]
		s.Actions = append([]string{}, o.services[s.Name]...)
		s.Changed = len(s.Actions) > 0
	}
	r.Changed = r.Changed || slices.ContainsFunc(r.Services, func(s Service) bool { return s.Changed })
	return r
}

// noLongerUsage keeps the promise that a run which exits 2 has touched nothing.
func (o *outcome) noLongerUsage(err error) error {
	if len(o.actions)+len(o.services) > 0 && exit.CodeOf(err) == exit.Usage {
		return exit.With(exit.Failed, err)
	}
	return err
}
