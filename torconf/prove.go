package torconf

import (
	"cmp"
	"slices"
	"strings"
)

// prove reads the configuration as it is after edits, and checks that our
// services are exactly as wanted and that all others are as they were.
func (c *Config) prove(edits []Edit, want Block) (*Config, error) {
	after, err := c.with(edits)
	if err == nil {
		err = cmp.Or(after.checkSound(), after.checkOurs(want), after.checkGlobals(want), c.checkOthers(after))
	}
	if err != nil {
		return nil, c.relocate(err, edits)
	}
	return after, c.checkNoneLost(after)
}

// checkSound finds the faults of structure that stop Tor.
func (c *Config) checkSound() error {
	if len(c.damage) > 0 {
		return c.damage[0]
	}
	byDir := map[string]Declared{}
	for _, service := range c.Services {
		first, repeated := byDir[service.RealDir]
		switch {
		case !repeated:
			byDir[service.RealDir] = service
		case first.Ours == service.Ours:
			return service.Pos.errorf("the directory %s is declared twice; keep one, and include each file only once", service.Dir)
		default:
			if service.Ours {
				service = first
			}
			return service.Pos.errorf("%s is declared here, outside onionctl's block; to hand the service over, remove this line and the service's options after it; its key stays", service.Dir)
		}
		if len(service.Ports) == 0 {
			return service.Pos.errorf("the service in %s has no port outside onionctl's block, and Tor needs one; put a %s after this line", service.Dir, portOption)
		}
	}
	return nil
}

func (c *Config) checkOurs(want Block) error {
	var ours []Declared
	for _, service := range c.Services {
		if !service.Ours {
			continue
		}
		ours = append(ours, service)
		for _, s := range service.lines {
			if !s.ours {
				return s.pos().errorf("Tor would apply this %s to onionctl's service in %s, the last one before it; move the line to its own service, or into onionctl's configuration", s.option.name, service.Dir)
			}
		}
	}
	if slices.EqualFunc(ours, want.Services, func(got Declared, wanted Service) bool { return got.Equal(wanted.canonical()) }) {
		return nil
	}
	for _, s := range slices.Backward(slices.Concat(c.defaults, c.torrc)) {
		if s.option.list == serviceList && s.prefix == '/' {
			return s.pos().errorf("this line makes Tor drop onionctl's services; remove it, or move it above them")
		}
	}
	return Position{File: c.src.Torrc}.errorf("Tor would not read onionctl's services as written; have torrc, not the defaults file, include them")
}

// checkGlobals finds a later line that undoes one of ours, such as one that
// would leave our control socket without its cookie.
func (c *Config) checkGlobals(want Block) error {
	for _, global := range want.Globals {
		option := lookup(global.Name)
		// Of other options it is not known whether a later line adds or replaces.
		if option.shortest == "" || slices.ContainsFunc(c.slots[option.slot()], func(s *statement) bool { return s.value == global.Value }) {
			continue
		}
		for _, s := range slices.Backward(c.torrc) {
			if s.option.slot() == option.slot() && (option.list == "" || s.prefix == '/') {
				return s.pos().errorf("this line undoes the %s of onionctl's block; remove it", option.name)
			}
		}
	}
	return nil
}

// canonical spells option names as Load does.
func (s Service) canonical() Service {
	s.Options = slices.Clone(s.Options)
	for i, option := range s.Options {
		s.Options[i].Name = lookup(option.Name).name
	}
	return s
}

// others returns the lines of the services that are not ours. Lines of our
// block that have joined one, by losing their directory, are not its own.
func (c *Config) others() []Declared {
	var others []Declared
	for _, service := range c.Services {
		if !service.Ours {
			service.lines = slices.DeleteFunc(slices.Clone(service.lines), func(s *statement) bool { return s.ours })
			others = append(others, service)
		}
	}
	return others
}

func (c *Config) checkOthers(after *Config) error {
	before := map[string]Declared{}
	for _, service := range c.others() {
		before[service.Dir] = service
	}
	for _, service := range after.Services {
		if service.Ours {
			continue
		}
		old, existed := before[service.Dir]
		if !existed && c.hides(service) {
			continue
		}
		for i, s := range service.lines {
			if i >= len(old.lines) || s.option.name != old.lines[i].option.name || s.value != old.lines[i].value {
				return s.pos().errorf("once onionctl's block changes, this %s would alter the service in %s, which is not onionctl's; move the line to its own service, or remove it", s.option.name, service.Dir)
			}
		}
		if len(service.lines) < len(old.lines) {
			return service.Pos.errorf("the service in %s would lose its %s to onionctl's block; keep the service's lines together", service.Dir, old.lines[len(service.lines)].option.name)
		}
	}
	return nil
}

func (c *Config) checkNoneLost(after *Config) error {
	kept := map[string]bool{}
	for _, service := range after.others() {
		kept[service.Dir] = true
	}
	for _, service := range c.others() {
		if !kept[service.Dir] {
			return service.Pos.errorf(`Tor would lose the service in %s, which is not onionctl's; include its file outside onionctl's block or, if it is in the defaults, start torrc's first service with "+"`, service.Dir)
		}
	}
	return nil
}

// hides reports whether the files declare service and a later line drops it.
func (c *Config) hides(service Declared) bool {
	return slices.ContainsFunc(c.hidden, func(s *statement) bool { return s.option.name == dirOption && s.value == service.Dir })
}

// sideEffects lists what a patch changes beyond our own services.
func (c *Config) sideEffects(after *Config, want Block) []string {
	var warnings []string
	for _, s := range c.torrc {
		wanted := slices.ContainsFunc(want.Globals, func(o Option) bool { return strings.EqualFold(lookup(o.Name).name, s.option.name) })
		switch {
		case !s.ours || s.option.list == serviceList || wanted:
		case s.outlivesBlock():
			warnings = append(warnings, s.pos().warningf("%s applies to all of Tor, so it moves out of onionctl's block", s.option.name))
		default:
			warnings = append(warnings, s.pos().warningf("%s is dropped from onionctl's block; to keep it, put it above the block", s.option.name))
		}
	}
	for _, service := range c.Services {
		if i := slices.IndexFunc(service.lines, func(s *statement) bool { return s.ours }); i >= 0 && !service.Ours {
			warnings = append(warnings, service.lines[i].pos().warningf("this line of onionctl's block applies to the service in %s, and is taken from it", service.Dir))
		}
	}
	for _, service := range after.others() {
		if c.hides(service) && !slices.ContainsFunc(c.Services, func(d Declared) bool { return d.Dir == service.Dir }) {
			warnings = append(warnings, service.Pos.warningf("the service in %s, which onionctl's block hid, comes into effect", service.Dir))
		}
	}
	return warnings
}
