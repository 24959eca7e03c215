package torconf

import (
	"slices"
	"strings"
)

// Service is an onion service as torrc spells it.
type Service struct {
	Dir string
	// Ports are the values of HiddenServicePort, such as "80 127.0.0.1:8080".
	// See [UnixSocket] for sockets.
	Ports []string
	// Options are the service's other HiddenService options.
	Options []Option
}

// Equal reports whether two services are spelled alike, but for the case of option names.
func (s Service) Equal(other Service) bool {
	return s.Dir == other.Dir && slices.Equal(s.Ports, other.Ports) &&
		slices.EqualFunc(s.Options, other.Options, func(a, b Option) bool { return strings.EqualFold(a.Name, b.Name) && a.Value == b.Value })
}

// Declared is a service as found in the files.
type Declared struct {
	Service
	// RealDir is Dir made absolute, with symbolic links followed.
	RealDir string
	// Pos is the place of the HiddenServiceDir line.
	Pos Position
	// Ours says that this line stands in our block, or that [Source.Reclaim] applies.
	Ours bool

	lines []*statement // the directory first
}

// groupServices binds each service option to the latest directory, as Tor
// does, however far away that is.
func (c *Config) groupServices() error {
	for _, s := range c.slots[lookup(dirOption).slot()] {
		if s.option.name == dirOption {
			c.Services = append(c.Services, Declared{Service: Service{Dir: s.value}, RealDir: c.src.resolve(s.value), Pos: s.pos(), Ours: s.ours})
		}
		if len(c.Services) > 0 {
			c.Services[len(c.Services)-1].add(s)
			continue
		}
		err := s.pos().errorf("%s has no %s before it, which Tor refuses; add one or remove the line", s.option.name, dirOption)
		if !s.ours {
			return err
		}
		c.damage = append(c.damage, err)
	}
	c.reclaim()
	return nil
}

func (d *Declared) add(s *statement) {
	d.lines = append(d.lines, s)
	switch s.option.name {
	case dirOption:
	case portOption:
		d.Ports = append(d.Ports, s.value)
	default:
		d.Options = append(d.Options, Option{s.option.name, s.value})
	}
}

// reclaim marks the caller's services as ours where no block says which are.
func (c *Config) reclaim() {
	if len(c.Services) == 0 || slices.ContainsFunc(c.files, func(f *file) bool { return len(f.blocks) > 0 }) {
		return
	}
	known := map[string]Service{}
	for _, service := range c.src.Reclaim {
		known[c.src.resolve(service.Dir)] = service.canonical()
	}
	torrc := c.byPath[c.src.resolve(c.src.Torrc)]
	for i := range c.Services {
		service := &c.Services[i]
		home := service.lines[0].file
		claimed, isKnown := known[service.RealDir]
		claimed.Dir = service.Dir // however it is spelled
		// Unless a file shows that we wrote there, a line that we would not write is someone else's.
		if service.Ours = isKnown && (len(home.strays) > 0 || home == torrc && service.Equal(claimed)); service.Ours {
			for _, s := range service.lines {
				s.ours = s.file == home
			}
		}
	}
}
