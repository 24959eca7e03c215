package provision

import (
	"slices"

	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/search"
)

// Level is how far a service has got.
type Level string

// The levels, from low to high.
const (
	Missing    Level = "missing"    // it has no key in its folder, or is not in torrc
	Configured Level = "configured" // the files are there, but Tor has not loaded them as they are
	Loaded     Level = Level(config.Loaded)
	Published  Level = Level(config.Published)
	Reachable  Level = Level(config.Reachable)
)

var levels = []Level{Missing, Configured, Loaded, Published, Reachable}

// Rank counts the levels from 0 for Missing to 4 for Reachable.
func (l Level) Rank() int { return slices.Index(levels, l) }

// Report is the outcome of Plan, Apply or Status.
type Report struct {
	// Changed says that Apply changed something, or for Plan that it would.
	Changed  bool      `json:"changed"`
	Services []Service `json:"services"`
	// Actions are those that concern no single service of the configuration.
	Actions []string `json:"actions"`
	// Diff is the unified diff of Tor's configuration.
	Diff string `json:"diff"`
	// Warnings are those that went to the log, each once.
	Warnings []string  `json:"warnings"`
	Search   *Forecast `json:"search,omitempty"` // from Plan, if a key must be searched for
}

// Service is one service's part of a Report.
type Service struct {
	Name     string `json:"name"`
	Address  string `json:"address"` // empty while it has no key
	Dir      string `json:"dir"`
	Changed  bool   `json:"changed"`
	Level    Level  `json:"level"`
	Evidence string `json:"evidence"`
	// Wanted is the configuration's level, lowered to what this Tor and service can show.
	Wanted Level `json:"wanted"`
	// Healthy means that nothing shows the service to be below its wanted level or in conflict.
	Healthy  bool     `json:"healthy"`
	Private  bool     `json:"private"`
	Actions  []string `json:"actions"`
	Conflict string   `json:"conflict,omitempty"`
}

// Forecast is the expected time of a search on this host, without any workers.
type Forecast struct {
	Keys          int         `json:"keys"`
	KeysPerSecond float64     `json:"keys_per_second"` // 0 if only workers search
	Median        search.Wait `json:"wait_50_seconds"`
	Likely        search.Wait `json:"wait_95_seconds"`
}

// report describes the host as it was observed, with the plan's actions.
func (p *plan) report() *Report {
	report := &Report{Services: []Service{}, Actions: append(p.vaultActions(), p.actions...)}
	report.Changed = len(report.Actions) > 0
	for _, s := range p.services {
		entry := Service{
			Name: s.Name, Dir: s.dir, Actions: s.actions(),
			Wanted: p.wantedLevel(s), Private: s.Clients != nil || s.wasPrivate() && !s.Public,
		}
		if entry.Changed = len(entry.Actions) > 0; s.address != nil {
			entry.Address = s.address.String()
		}
		if s.conflict != nil {
			entry.Conflict = s.conflict.Error()
		}
		entry.Level, entry.Evidence = p.observedLevel(s)
		entry.Healthy = s.conflict == nil && entry.Level.Rank() >= min(entry.Wanted.Rank(), Loaded.Rank()) && (!s.Absent || !entry.Changed)
		report.Services, report.Changed = append(report.Services, entry), report.Changed || entry.Changed
	}
	return report
}
