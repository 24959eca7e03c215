package torconf

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// Block is the part of the configuration that onionctl owns. One without
// services and globals is removed.
type Block struct {
	// Owner is the path of the configuration that the block comes from.
	Owner string
	// Globals are options of Tor as a whole, such as a ControlSocket. Lists
	// that the defaults file has begun are added to, not replaced.
	Globals  []Option
	Services []Service
	// IncludeFile, if set, is the absolute path of the file that holds the
	// block. Torrc then gets a block with only a %include, unless one of its
	// own covers the file.
	IncludeFile string
}

func (b Block) empty() bool { return len(b.Globals) == 0 && len(b.Services) == 0 }

// check refuses what Tor would not read back as given.
func (b Block) check() error {
	errs := []error{checkText("the owner's path", b.Owner)}
	if b.IncludeFile != "" {
		errs = append(errs, checkPath("the include file", b.IncludeFile))
		if strings.ContainsAny(b.IncludeFile, "*?") {
			errs = append(errs, fmt.Errorf("the include file %q would be read as a pattern; choose a name without * and ?", b.IncludeFile))
		}
	}
	for _, option := range b.Globals {
		if !isWord(option.Name) || lookup(option.Name).list == serviceList {
			errs = append(errs, fmt.Errorf("%q is not a global option", option.Name))
		}
		errs = append(errs, checkText(option.Name, option.Value))
	}
	for _, service := range b.Services {
		errs = append(errs, service.check())
	}
	return errors.Join(errs...)
}

func (s Service) check() error {
	errs := []error{checkPath("the service directory", s.Dir)}
	if len(s.Ports) == 0 {
		errs = append(errs, fmt.Errorf("the service in %q has no port, which Tor refuses; give it one", s.Dir))
	}
	for _, port := range s.Ports {
		errs = append(errs, checkText("the port", port))
	}
	for _, option := range s.Options {
		known := lookup(option.Name)
		if !isWord(option.Name) || known.list != serviceList || known.name == dirOption || known.name == portOption || known.name == serviceList {
			errs = append(errs, fmt.Errorf("%q is not an option of the service in %q; remove it", option.Name, s.Dir))
		}
		errs = append(errs, checkText(option.Name, option.Value))
	}
	return errors.Join(errs...)
}

func checkPath(what, name string) error {
	if err := checkText(what, name); err != nil {
		return err
	}
	if !path.IsAbs(name) {
		return fmt.Errorf("%s %q depends on where Tor is started; give an absolute path", what, name)
	}
	return nil
}

// render returns the lines of b, without markers or line endings.
func (c *Config) render(b Block) []string {
	inherited := c.inheritedLists()
	var lines []string
	add := func(name, value string) {
		option := lookup(name)
		line := option.name + " " + value
		if inherited[option.list] {
			line = "+" + line
			delete(inherited, option.list)
		}
		lines = append(lines, line)
	}
	for _, option := range b.Globals {
		add(option.Name, quoteIfNeeded(option.Value))
	}
	for _, service := range b.Services {
		add(dirOption, quote(service.Dir))
		for _, port := range service.Ports {
			add(portOption, quoteIfNeeded(port))
		}
		for _, option := range service.Options {
			add(option.Name, quoteIfNeeded(option.Value))
		}
	}
	return lines
}

// inheritedLists returns the lists in which lines of the defaults file are in
// effect. Without a "+", ours would replace them.
func (c *Config) inheritedLists() map[string]bool {
	lists := map[string]bool{}
	for _, s := range c.defaults {
		if inEffect := c.slots[s.option.slot()]; s.option.list != "" && len(inEffect) > 0 && inEffect[0] == s {
			lists[s.option.list] = true
		}
	}
	return lists
}

// enclose puts the markers around body.
func enclose(owner string, body []string) []string {
	return append(append([]string{beginMarker(owner), notice}, body...), endMarker)
}
