package torconf

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a run can be repeated. -rapid.seed picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "pick") }

// scribe writes configurations in all the spellings that Tor allows.
type scribe struct {
	*rapid.T
	services int
}

func (s *scribe) key(name string) string {
	name = name[:rapid.IntRange(len(lookup(name).shortest), len(name)).Draw(s.T, "length")]
	if name == "" {
		return "ContactInfo"
	}
	return pick(s.T, "", "", " ", "\t\v") + pick(s.T, "", "", "", "+") + pick(s.T, name, strings.ToLower(name), strings.ToUpper(name))
}

func (s *scribe) line(name, value string) string {
	// "@" and what follows it are long, so a value is cut in its last byte only.
	head, last := value[:len(value)-1], value[len(value)-1]
	return s.key(name) + pick(s.T, " ", "\t", "  ") + pick(s.T,
		value, value+" \t", value+" # comment\\", `"`+value+`"`, `"`+value+`" # comment`,
		fmt.Sprintf(`"%s\x%x"`, head, last), fmt.Sprintf(`"%s\%o"`, head, last),
		fmt.Sprintf("%s\\\n%c", head, last), fmt.Sprintf("%s\\\n# comment\n%c", head, last),
	) + "\n"
}

func (s *scribe) service() string {
	s.services++
	text := s.line(dirOption, fmt.Sprintf("@/%s%d", pick(s.T, "s", "s ", "é", "'"), s.services))
	return text + s.line(portOption, pick(s.T, "80", "80 127.0.0.1:8080", "22 unix:/run/s"))
}

// noise is a global option whose value is a tangle of Tor's special characters.
func (s *scribe) noise() string {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "\\", "\\\n", "\\\r\n", "\r", "#", "'", "\xe9", `b"`}), 0, 6).Draw(s.T, "noise")
	return "ContactInfo x" + strings.Join(parts, "") + "\n"
}

func (s *scribe) file(includes ...string) string {
	var text strings.Builder
	for range rapid.IntRange(0, 6).Draw(s.T, "items") {
		switch pick(s.T, "service", "service", "service", "include", "include", "noise", "socks", "blank", "option", "clear") {
		case "service":
			text.WriteString(s.service())
		case "include":
			if len(includes) > 0 {
				text.WriteString("%include " + includes[0] + "\n")
				includes = includes[1:]
			}
		case "noise":
			text.WriteString(s.noise())
		case "socks":
			s.services++
			text.WriteString(s.line("SocksPort", fmt.Sprint(9000+s.services)))
		case "blank":
			text.WriteString(pick(s.T, "\n", "# caf\xe9 \\\n", " \n", "HiddenServiceStatistics 0\n", "HiddenServicePort\n"))
		case "option":
			text.WriteString(s.line(portOption, "443"))
		case "clear":
			text.WriteString(pick(s.T, "/SocksPort\n", "/ContactInfo\n", "/HiddenServiceDir x\n"))
		}
	}
	// How a file ends decides what it does to a block that is appended.
	text.WriteString(pick(s.T, "", "", "# comment\n", "ContactInfo x\\\n", "ContactInfo x\\\n# comment\n"))
	content := strings.TrimSuffix(text.String(), pick(s.T, "", "\n"))
	return strings.ReplaceAll(content, "\n", pick(s.T, "\n", "\r\n"))
}

// host writes a whole configuration into a new folder.
func (s *scribe) host() Source {
	root, err := os.MkdirTemp("", "torconf")
	must(s, err)
	s.Cleanup(func() { must(s, os.RemoveAll(root)) })
	return tree{
		"defaults":  s.file(),
		"torrc":     s.file(pick(s.T, "@/d", "d/", `"@/d/*.conf"`, "@/?/1*"), "@/extra"),
		"d/10.conf": s.file("nested"),
		"d/9.conf":  s.file(),
		"d/.hidden": s.service(),
		"extra":     s.file(),
		"nested":    s.file(),
	}.write(s, root)
}

func TestPropertyLoadAgreesWithTor(t *testing.T) {
	needTor(t)
	rapid.Check(t, func(t *rapid.T) {
		src := (&scribe{T: t}).host()
		tors, refusal := torsView(t, src)
		c, err := Load(src)
		if refusal != "" {
			t.Skip("Tor refuses it, perhaps for a value")
		}
		must(t, err)
		if !slices.Equal(view(c), tors) {
			t.Fatalf("we read %q\nTor reads %q", view(c), tors)
		}
		defaults, torrc := c.Inline(func(dir string) string { return dir })
		must(t, os.WriteFile(src.Defaults, defaults, 0o600))
		must(t, os.WriteFile(src.Torrc, torrc, 0o600))
		if inlined, refusal := torsView(t, src); !slices.Equal(inlined, tors) || strings.Contains("\n"+string(torrc), "\n%include") {
			t.Fatalf("Tor reads %q %s\nin %q, want %q", inlined, refusal, torrc, tors)
		}
	})
}

func drawBlock(t *rapid.T, src Source) (want Block, lines []string) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune(`a #"\'é☃%`)), 0, 5, -1)
	want.Owner = "/etc/" + text.Draw(t, "owner")
	for i := range rapid.IntRange(0, 3).Draw(t, "services") {
		service := Service{
			Dir:     fmt.Sprintf("%s/ours%d%s", src.WorkDir, i, text.Draw(t, "dir")),
			Ports:   []string{"80", "81 " + UnixSocket("/run/s"+text.Draw(t, "socket"))},
			Options: []Option{{"hiddenservicemaxstreams", "7"}},
		}
		want.Services = append(want.Services, service)
		lines = append(lines, viewLine(dirOption, service.Dir), viewLine(portOption, "80"),
			viewLine(portOption, service.Ports[1]), viewLine("HiddenServiceMaxStreams", "7"))
	}
	return want, lines
}

// Tor's own reading is the judge here: after a patch it must show what it
// showed before, with our lines in one run, and after removal just what it showed before.
func TestPropertyPatchAddsOnlyOursInTorsEyes(t *testing.T) {
	needTor(t)
	rapid.Check(t, func(t *rapid.T) {
		src := (&scribe{T: t}).host()
		before, refusal := torsView(t, src)
		if refusal != "" {
			t.Skip("Tor refuses it")
		}
		original, err := os.ReadFile(src.Torrc)
		must(t, err)
		want, ourLines := drawBlock(t, src)
		if rapid.Bool().Draw(t, "own file") {
			want.IncludeFile = src.WorkDir + `/own "#file`
		}
		apply(t, src, want, nil)
		after, refusal := torsView(t, src)
		at := slices.IndexFunc(before, func(line string) bool { return !strings.HasPrefix(line, "HiddenService") })
		if at < 0 {
			at = len(before)
		}
		if expected := slices.Insert(slices.Clone(before), at, ourLines...); !slices.Equal(after, expected) {
			t.Fatalf("Tor reads %q %s\nwant %q", after, refusal, expected)
		}

		apply(t, src, Block{Owner: want.Owner}, nil)
		if removed, refusal := torsView(t, src); !slices.Equal(removed, before) {
			t.Fatalf("after removal Tor reads %q %s\nwant %q", removed, refusal, before)
		}
		final, err := os.ReadFile(src.Torrc)
		must(t, err)
		added, kept := strings.CutPrefix(string(final), string(original))
		if !kept || strings.TrimSpace(added) != "" || added != "" && strings.HasSuffix(string(original), "\n") {
			t.Fatalf("torrc was %q and is %q", original, final)
		}
	})
}
