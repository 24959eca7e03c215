package torconf

import (
	"fmt"
	"path"
	"slices"
)

// Source says where one Tor reads its configuration.
type Source struct {
	// Torrc is the file that Tor gets with -f. It must exist; to start a new
	// one, use an [Overlay].
	Torrc string
	// Defaults is the file that Tor gets with --defaults-torrc, if any.
	Defaults string
	// WorkDir is Tor's working directory, where its relative paths start.
	// Empty means "/", as under systemd.
	WorkDir string
	// FS reaches the files. Nil means the host's.
	FS FS
	// Reclaim lists services that the caller may have put in the block. In a
	// file with what is left of a block, their directories make them ours. In a
	// torrc without any marker, as after Tor's SAVECONF, the ports and options
	// must be the same too. While a whole block exists it has no effect.
	Reclaim []Service
}

func (s Source) abs(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return join(s.WorkDir, name)
}

func (s Source) resolve(name string) string { return s.FS.Resolve(s.abs(name)) }

// Option is an option with its value, unquoted.
type Option struct {
	Name, Value string
}

// Setting is an option as found in a file.
type Setting struct {
	Option
	Pos  Position
	Ours bool // it stands in our block
}

// Config is a configuration as Tor would read it.
type Config struct {
	// Services are the services in effect, in Tor's order.
	Services []Declared
	// Warnings tell of damage to our block, and of lines that may not do what
	// their writer meant. Each starts with its position.
	Warnings []string

	reader
	defaults, torrc []*statement
	slots           map[string][]*statement
	hidden          []*statement // the defaults' services that torrc replaces
}

// Load reads a configuration. A fault inside our block is a warning, since
// [Config.Patch] mends it. A fault elsewhere is an [*Error].
func Load(src Source) (*Config, error) {
	if src.FS == nil {
		src.FS = hostFS{}
	}
	c := &Config{reader: reader{src: src, byPath: map[string]*file{}}, slots: map[string][]*statement{}}
	var err error
	if src.Defaults != "" {
		if c.defaults, err = c.read(src.abs(src.Defaults), 0); err != nil {
			return nil, fmt.Errorf("reading Tor's defaults: %w", err)
		}
	}
	if c.torrc, err = c.read(src.abs(src.Torrc), 0); err != nil {
		return nil, fmt.Errorf("reading torrc: %w", err)
	}
	c.assign(c.defaults)
	c.assign(c.torrc)
	if err := c.groupServices(); err != nil {
		return nil, err
	}
	c.reviewMarkers()
	for _, fault := range c.damage {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%v (inside onionctl's block, which apply rewrites)", fault))
	}
	return c, nil
}

// assign applies one layer, the defaults or torrc. A layer's first line for a
// list replaces the list of the layer below, unless it starts with "+".
func (c *Config) assign(layer []*statement) {
	touched := map[string]bool{}
	for _, s := range layer {
		slot := s.option.slot()
		isList := s.option.list != ""
		if isList && s.value == "" && s.prefix != '/' {
			continue
		}
		if !isList || s.value == "" || !touched[slot] && s.prefix != '+' {
			c.noteDropped(s, c.slots[slot])
			c.slots[slot] = nil
		}
		touched[slot] = true
		if s.value != "" {
			c.slots[slot] = append(c.slots[slot], s)
		}
	}
}

// noteDropped warns of the services that Tor forgets on reading s.
func (c *Config) noteDropped(s *statement, dropped []*statement) {
	if s.option.list != serviceList || len(dropped) == 0 {
		return
	}
	c.hidden = append(c.hidden, dropped...)
	advice := fmt.Sprintf(`write "+%s" to keep them`, s.option.name)
	if s.prefix == '/' {
		advice = "remove the line to keep them"
	}
	c.Warnings = append(c.Warnings, s.pos().warningf("this line makes Tor drop the services from %s on; %s", dropped[0].pos(), advice))
}

func (c *Config) reviewMarkers() {
	for _, f := range c.files {
		if len(f.strays) > 0 {
			c.Warnings = append(c.Warnings, f.at(f.strays[0]).warningf("onionctl's block has lost a marker, so its services are told by their directories"))
		}
	}
}

// Settings returns the lines in effect for a global option, named in any
// case: every line for ControlPort, ControlSocket, HashedControlPassword, Log
// and SocksPort, and the last one for other options. Abbreviations are followed
// for these five and for the options that say how Tor runs and is controlled,
// such as DataDirectory, User, CookieAuthentication, DisableNetwork and Sandbox.
func (c *Config) Settings(name string) []Setting {
	var settings []Setting
	for _, s := range c.slots[lookup(name).slot()] {
		settings = append(settings, Setting{Option{s.option.name, s.value}, s.pos(), s.ours})
	}
	return settings
}

// Value returns the last of an option's [Config.Settings], or "" if it is not set.
func (c *Config) Value(name string) string {
	settings := c.Settings(name)
	if len(settings) == 0 {
		return ""
	}
	return settings[len(settings)-1].Value
}

// Files returns the files that Tor reads, in order.
func (c *Config) Files() []string {
	paths := make([]string, len(c.files))
	for i, f := range c.files {
		paths[i] = f.path
	}
	return paths
}

// covers reports whether a %include outside our block reads the file at path,
// or would once it exists.
func (c *Config) covers(path string) bool {
	src := c.src
	src.FS = Overlay(src.FS, map[string][]byte{src.abs(path): nil})
	target := src.resolve(path)
	return slices.ContainsFunc(c.includes, func(s *statement) bool {
		// Load has already reported the includes that fail.
		files, _ := includedFiles(src, s.value)
		return !s.ours && slices.ContainsFunc(files, func(file string) bool { return src.resolve(file) == target })
	})
}
