package torconf

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
)

// emptyFS keeps fuzzed includes away from the host's files.
type emptyFS struct{}

func (emptyFS) ReadFile(string) ([]byte, error)  { return nil, fs.ErrNotExist }
func (emptyFS) ReadDir(string) ([]string, error) { return nil, fs.ErrNotExist }
func (emptyFS) Type(string) (fs.FileMode, error) { return 0, fs.ErrNotExist }
func (emptyFS) Resolve(name string) string       { return path.Clean(name) }

func inMemory(torrc, included string) Source {
	return Source{Torrc: "/torrc", FS: Overlay(emptyFS{}, map[string][]byte{"/torrc": []byte(torrc), "/d/x": []byte(included)})}
}

// FuzzPatch checks that any input gives either an error with a place, or a
// patch that is complete and has kept every line that is not ours.
func FuzzPatch(f *testing.F) {
	f.Add(svc("x")+"%include /d\n"+block(ours("a"))+"# c", "HiddenServicePort 22\n", false)
	f.Add(crlf("ContactInfo a\\\n#c\nb#\\\n"+block("%include \"/d/*\"\n")), block(ours("b")), true)
	f.Add(begin+"+HiddenServiceD \"/a\\x41\\7\"\nHiddenServiceP 1\n/Hi\n", end, false)
	f.Add("HiddenServiceDir /a\nHiddenServicePort 1\n"+block("HiddenServiceStatistics 0\n"), "", true)
	f.Add("\r", "", false)
	f.Fuzz(func(t *testing.T, torrc, included string, ownFile bool) {
		src := inMemory(torrc, included)
		want := Block{Owner: owner, Services: []Service{{Dir: "/a", Ports: []string{"80"}}}}
		src.Reclaim = want.Services
		if ownFile {
			want.IncludeFile = "/d/own"
		}
		c, err := Load(src)
		var patch *Patch
		if err == nil {
			patch, err = c.Patch(want)
		}
		if err != nil {
			if _, placed := errors.AsType[*Error](err); !placed {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		again, err := patch.After.Patch(want)
		must(t, err)
		if len(again.Edits) > 0 {
			t.Fatalf("a second patch turns %q into %q", again.Edits[0].Old, again.Edits[0].New)
		}
		if !slices.ContainsFunc(patch.After.Services, func(d Declared) bool { return d.Ours && d.Equal(want.Services[0]) }) {
			t.Fatalf("our service is not among %v", patch.After.Services)
		}
		reclaimed := slices.ContainsFunc(c.Services, func(d Declared) bool { return d.Ours })
		for _, edit := range patch.Edits {
			if !reclaimed && !strings.Contains(strings.ToLower(string(edit.Old)), "onionctl") && !strings.HasPrefix(string(edit.New), string(edit.Old)) {
				t.Fatalf("%q became %q", edit.Old, edit.New)
			}
		}
	})
}

// FuzzRender checks that text which is accepted reads back as the same text and as nothing more.
func FuzzRender(f *testing.F) {
	f.Add("/etc/a b", `/a#"\`, "80 "+UnixSocket(`/a "b`), "HiddenServiceMaxStreams", ` "x\`)
	f.Add("\xff", "/é", "1\n", "hi", "#")
	f.Fuzz(func(t *testing.T, owner, dir, port, name, value string) {
		service := Service{Dir: dir, Ports: []string{port}, Options: []Option{{name, value}}}
		want := Block{Owner: owner, Globals: []Option{{"ContactInfo", value}}, Services: []Service{service}}
		if want.check() != nil {
			return
		}
		patch, err := load(t, inMemory("", "")).Patch(want)
		must(t, err)
		after := patch.After
		if len(after.torrc) != 4 || after.files[0].claims[0].owner != owner || after.Value("ContactInfo") != value || !after.Services[0].Equal(service.canonical()) {
			t.Fatalf("%+v was written as %q", want, patch.Edits[0].New)
		}
	})
}
