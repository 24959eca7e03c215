package torconf

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	owner = "/etc/onionctl/onionctl.yaml"
	begin = `# BEGIN onionctl v1 "` + owner + "\"\n" + notice + "\n"
	end   = "# END onionctl\n"
)

func block(body string) string { return begin + body + end }

// ours is svc as Patch writes it.
func ours(name string) string {
	return `HiddenServiceDir "@/` + name + "\"\nHiddenServicePort 80\n"
}

func wanted(src Source, names ...string) Block {
	want := Block{Owner: owner}
	for _, name := range names {
		want.Services = append(want.Services, Service{Dir: src.WorkDir + "/" + name, Ports: []string{"80"}})
	}
	return want
}

// apply patches the files on disk, calls afterEdit at each step, and checks that a second patch finds nothing to do.
func apply(t failer, src Source, want Block, afterEdit func()) *Patch {
	t.Helper()
	patch, err := load(t, src).Patch(want)
	must(t, err)
	for _, edit := range patch.Edits {
		old, err := os.ReadFile(edit.Path)
		if string(old) != string(edit.Old) || os.IsNotExist(err) != edit.Create {
			t.Fatalf("the edit of %s starts from %q, create %v; the file has %q, %v", edit.Path, edit.Old, edit.Create, old, err)
		}
		must(t, os.MkdirAll(filepath.Dir(edit.Path), 0o700))
		must(t, os.WriteFile(edit.Path, edit.New, 0o600))
		if afterEdit != nil {
			afterEdit()
		}
	}
	again, err := load(t, src).Patch(want)
	must(t, err)
	if len(again.Edits) > 0 {
		t.Fatalf("a second patch turns %q into %q", again.Edits[0].Old, again.Edits[0].New)
	}
	return patch
}

func wantContent(t *testing.T, src Source, name, want string) {
	t.Helper()
	content, err := os.ReadFile(src.WorkDir + "/" + name)
	must(t, err)
	if got := strings.ReplaceAll(string(content), src.WorkDir, "@"); got != want {
		t.Errorf("%s holds\n%q, want\n%q", name, got, want)
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestPatchChangesOnlyTheBlock(t *testing.T) {
	needTor(t)
	a := block(ours("a"))
	for name, test := range map[string]struct {
		before, services, after string
		reclaim, warning        string
	}{
		"empty file":          {before: "", services: "a", after: a},
		"append":              {before: svc("x"), services: "a", after: svc("x") + "\n" + a},
		"CRLF":                {before: crlf(svc("x")), services: "a", after: crlf(svc("x") + "\n" + a)},
		"open comment":        {before: svc("x") + "# caf\xe9", services: "a", after: svc("x") + "# caf\xe9\n\n" + a},
		"open continuation":   {before: svc("x") + "ContactInfo c\\\n", services: "a", after: svc("x") + "ContactInfo c\\\n\n" + a},
		"final backslash":     {before: `ContactInfo c\`, services: "a", after: "ContactInfo c\\ \n\n" + a},
		"replace":             {before: "#1\n" + block(ours("b")) + "#2\n" + svc("x"), services: "a", after: "#1\n" + a + "#2\n" + svc("x")},
		"remove":              {before: crlf(svc("x") + "\n" + a), after: crlf(svc("x"))},
		"remove from between": {before: "#1\n\n" + a + "SocksPort 0", after: "#1\n\nSocksPort 0"},
		"nothing to remove":   {before: "#1\n\n", after: "#1\n\n"},
		"two blocks":          {before: a + "#1\n" + block(ours("b")), services: "a", after: a + "#1\n"},
		"reformatted markers": {before: "  ## begin onionctl\n" + ours("b") + "\t#END onionctl ", services: "a", after: a},
		"junk in the block":   {before: block("a=b\nContactInfo \"\n%include @/gone\nHiddenServicePort 1\n"), services: "a", after: a, warning: "torrc:3: "},
		"global in the block": {before: block(ours("a") + "SocksPort 0\n"), services: "a", after: a, warning: "torrc:5: SocksPort is dropped"},
		"look-alike global": {before: block(ours("a")+"HiddenServiceStatistics 0\n") + "#1\n", after: "HiddenServiceStatistics 0\n#1\n",
			warning: "torrc:5: HiddenServiceStatistics applies to all"},
		"directory line deleted": {before: svc("x") + block("HiddenServicePort 22\n"), services: "a", after: svc("x") + a, warning: "torrc:5: this line"},
		"block swallowed":        {before: svc("x") + "ContactInfo c\\\n" + a, services: "a", after: svc("x") + "ContactInfo c\\\n\n" + a, warning: "torrc:7: this line"},
		"END lost":               {before: begin + ours("a") + svc("x"), services: "a", reclaim: "a", after: svc("x") + "\n" + a, warning: "lost a marker"},
		"BEGIN lost":             {before: svc("x") + ours("a") + ours("b") + end, services: "a", reclaim: "a b", after: svc("x") + "\n" + a, warning: "lost a marker"},
		"saved by Tor": {before: "HiddenServiceDir @/a/\nSocksPort 0\nHiddenServicePort \\\n80\n" + svc("x"), services: "a", reclaim: "a",
			after: "SocksPort 0\n" + svc("x") + "\n" + a},
		"moved out of the block": {before: svc("b") + a, services: "a", reclaim: "a b", after: svc("b") + a},
	} {
		t.Run(name, func(t *testing.T) {
			src := tree{"torrc": test.before}.write(t, t.TempDir())
			src.Reclaim = wanted(src, strings.Fields(test.reclaim)...).Services
			warnings := load(t, src).Warnings
			patch := apply(t, src, wanted(src, strings.Fields(test.services)...), nil)
			wantContent(t, src, "torrc", test.after)
			if got := strings.Join(append(warnings, patch.Warnings...), "\n"); !strings.Contains(got, test.warning) || test.warning == "" && got != "" {
				t.Errorf("warnings are %q, want %q", got, test.warning)
			}
			if tors, refusal := torsView(t, src); !slices.Equal(view(patch.After), tors) {
				t.Errorf("we expect %q\nTor reads %q %s", view(patch.After), tors, refusal)
			}
		})
	}
}

func TestPatchRefuses(t *testing.T) {
	a := block(ours("a"))
	for name, test := range map[string]struct {
		files                 tree
		services, place, text string
	}{
		"another owner":          {tree{"torrc": "\n" + strings.Replace(a, owner, "/other.yaml", 1)}, "a", "torrc:2", "managed by /other.yaml"},
		"newer format":           {tree{"torrc": strings.Replace(a, "v1", "v2", 1)}, "a", "torrc:1", "upgrade"},
		"declared outside":       {tree{"torrc": a + "\n" + svc("b/")}, "a b c", "torrc:7", "hand the service over"},
		"declared by a link":     {tree{"torrc": "%include @/x\n", "x": svc("link/b")}, "b", "x:1", "hand the service over"},
		"markers lost, no claim": {tree{"torrc": begin + ours("a")}, "a", "torrc:3", "hand the service over"},
		"stray port":             {tree{"torrc": a + "SocksPort 0\nHiddenServicePort 22\n"}, "a b", "torrc:7", "onionctl's service in"},
		"stray port, included":   {tree{"torrc": a + "%include @/x\n", "x": "HiddenServicePort 22\n"}, "a", "x:1", "onionctl's service in"},
		"stray port, on removal": {tree{"torrc": svc("x") + a + "HiddenServicePort 22\n"}, "", "torrc:8", "not onionctl's"},
		"stray port, orphaned":   {tree{"torrc": a + "HiddenServicePort 22\n"}, "", "torrc:6", "no HiddenServiceDir"},
		"cleared afterwards":     {tree{"torrc": a + "/HiddenServiceDir\n"}, "a b", "torrc:6", "drop onionctl's services"},
		"only port in the block": {tree{"torrc": "HiddenServiceDir @/x\n" + block("HiddenServicePort 80\n")}, "a", "torrc:1", "no port"},
		"included twice":         {tree{"torrc": "%include @/x\n%include @/x\n", "x": svc("x")}, "a", "x:1", "declared twice"},
		"included by the block":  {tree{"torrc": block("%include @/x\n"), "x": svc("x")}, "a", "x:1", "would lose"},
		"defaults would vanish":  {tree{"torrc": block("+"+ours("a")) + svc("x"), "defaults": svc("d")}, "", "defaults:1", "would lose"},
	} {
		t.Run(name, func(t *testing.T) {
			src := test.files.write(t, t.TempDir())
			must(t, os.Symlink(".", src.WorkDir+"/link"))
			_, err := load(t, src).Patch(wanted(src, strings.Fields(test.services)...))
			wantError(t, err, src, test.place, test.text)
		})
	}
}

func TestPatchRefusesTextThatWouldNotStayText(t *testing.T) {
	c := load(t, tree{"torrc": ""}.write(t, t.TempDir()))
	option := func(name, value string) func(*Block) {
		return func(b *Block) { b.Services[0].Options = []Option{{name, value}} }
	}
	for name, test := range map[string]struct {
		spoil func(*Block)
		text  string
	}{
		"owner":              {func(b *Block) { b.Owner = "/a\nSocksPort 0" }, "control character"},
		"directory":          {func(b *Block) { b.Services[0].Dir = "/a\rb" }, "control character"},
		"relative directory": {func(b *Block) { b.Services[0].Dir = "~/a" }, "absolute"},
		"port":               {func(b *Block) { b.Services[0].Ports = []string{"80\x00"} }, "control character"},
		"no port":            {func(b *Block) { b.Services[0].Ports = nil }, "no port"},
		"value":              {option("HiddenServiceMaxStreams", "1\nSocksPort 0"), "control character"},
		"empty value":        {option("HiddenServiceMaxStreams", ""), "empty"},
		"name with a space":  {option("HiddenServiceX 1", "1"), "not an option"},
		"global as option":   {option("HiddenServiceSingleHopMode", "1"), "not an option"},
		"short directory":    {option("hiddenserviced", "/b"), "not an option"},
		"option as global":   {func(b *Block) { b.Globals = []Option{{"HiddenServicePort", "22"}} }, "not a global"},
		"include as global":  {func(b *Block) { b.Globals = []Option{{"%include", "/x"}} }, "not a global"},
		"pattern as file":    {func(b *Block) { b.IncludeFile = "/etc/tor/*" }, "pattern"},
		"same directory":     {func(b *Block) { b.Services = append(b.Services, b.Services[0]) }, "twice"},
	} {
		want := wanted(c.src, "a")
		test.spoil(&want)
		if _, err := c.Patch(want); err == nil || !strings.Contains(err.Error(), test.text) {
			t.Errorf("%s: got %v, want %q", name, err, test.text)
		}
	}
}

func TestPatchKeepsWhatTheDefaultsBegan(t *testing.T) {
	needTor(t)
	src := tree{"defaults": svc("d") + "ControlSocket @/s\n", "torrc": ""}.write(t, t.TempDir())
	want := wanted(src, "a", "b")
	want.Globals = []Option{{"ControlSocket", src.WorkDir + "/t"}, {"CookieAuthentication", "1"}}
	after := apply(t, src, want, nil).After
	wantContent(t, src, "torrc", block("+ControlSocket @/t\nCookieAuthentication 1\n+"+ours("a")+ours("b")))
	if sockets := after.Settings("ControlSocket"); len(sockets) != 2 || sockets[0].Ours || !sockets[1].Ours {
		t.Errorf("sockets are %v", sockets)
	}
	if tors, refusal := torsView(t, src); summary(after) != "d=80 a=80 b=80" || !slices.Equal(view(after), tors) {
		t.Errorf("we expect %q\nTor reads %q %s", view(after), tors, refusal)
	}
}

func TestPatchRefusesALineThatUndoesAGlobal(t *testing.T) {
	for after, undone := range map[string]string{
		"CookieAuthentication 0\n":                   "CookieAuthentication",
		"/ControlSocket\nControlSocket /t\n":         "ControlSocket",
		"CookieAuthentication 1\nControlSocket /t\n": "",
	} {
		src := tree{"torrc": block("") + after}.write(t, t.TempDir())
		_, err := load(t, src).Patch(Block{Owner: owner, Globals: []Option{{"ControlSocket", "/s"}, {"CookieAuthentication", "1"}}})
		if undone == "" {
			must(t, err)
		} else {
			wantError(t, err, src, "torrc:4", "undoes the "+undone)
		}
	}
}

func TestPatchWarnsWhenHiddenDefaultsReturn(t *testing.T) {
	src := tree{"defaults": svc("d"), "torrc": block(ours("a"))}.write(t, t.TempDir())
	if got := apply(t, src, wanted(src), nil).Warnings; len(got) != 1 || !strings.Contains(got[0], "comes into effect") {
		t.Errorf("got %q", got)
	}
}

func TestTorStartsAtEveryStepOfAMove(t *testing.T) {
	needTor(t)
	const head = "%include @/covered/*\n"
	homes := []string{"", "own", "covered/1", "covered/2"}
	for _, from := range homes {
		for _, to := range homes {
			t.Run(fmt.Sprintf("%q to %q", from, to), func(t *testing.T) {
				src := tree{"torrc": head, "covered/x": svc("x")}.write(t, t.TempDir())
				move := func(home string, afterEdit func()) *Config {
					want := wanted(src, "a")
					if home != "" {
						want.IncludeFile = src.WorkDir + "/" + home
					}
					return apply(t, src, want, afterEdit).After
				}
				move(from, nil)
				after := move(to, func() {
					if _, refusal := torsView(t, src); refusal != "" {
						t.Error(refusal)
					}
				})
				if got := summary(after); got != "x=80 a=80" && got != "a=80 x=80" {
					t.Errorf("services are %q", got)
				}
				switch to {
				case "":
					wantContent(t, src, "torrc", head+"\n"+block(ours("a")))
					return
				case "own":
					wantContent(t, src, "torrc", head+"\n"+block("%include \"@/own\"\n"))
				default:
					wantContent(t, src, "torrc", head)
				}
				wantContent(t, src, to, block(ours("a")))
			})
		}
	}
}

func TestPatchRestoresADeletedIncludeFile(t *testing.T) {
	src := tree{"torrc": block("%include \"@/own\"\n")}.write(t, t.TempDir())
	want := wanted(src, "a")
	want.IncludeFile = src.WorkDir + "/own"
	if edits := apply(t, src, want, nil).Edits; len(edits) != 1 {
		t.Errorf("got %d edits", len(edits))
	}
	wantContent(t, src, "own", block(ours("a")))
}

func TestPatchRefusesAPortAfterTheCoveringInclude(t *testing.T) {
	src := tree{"torrc": svc("x") + "%include @/d/*\nHiddenServicePort 22\n"}.write(t, t.TempDir())
	want := wanted(src, "a")
	want.IncludeFile = src.WorkDir + "/d/own"
	_, err := load(t, src).Patch(want)
	wantError(t, err, src, "torrc:4", "onionctl's service in")
}

func TestEditNamesTheTargetOfALink(t *testing.T) {
	src := tree{"real": ""}.write(t, t.TempDir())
	must(t, os.Symlink("real", src.Torrc))
	if got := apply(t, src, wanted(src, "a"), nil).Edits[0].Path; filepath.Base(got) != "real" {
		t.Errorf("the edit is of %s", got)
	}
}

func TestIncludeFileMayNotBeALink(t *testing.T) {
	src := tree{"torrc": "", "other": ""}.write(t, t.TempDir())
	want := wanted(src, "a")
	want.IncludeFile = src.WorkDir + "/own"
	must(t, os.Symlink("other", want.IncludeFile))
	_, err := load(t, src).Patch(want)
	wantError(t, err, src, "own", "symbolic link")
}

func BenchmarkPatchOf1000UnchangedServices(b *testing.B) {
	src := tree{"torrc": ""}.write(b, b.TempDir())
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	want := wanted(src, names...)
	apply(b, src, want, nil)
	for b.Loop() {
		_, err := load(b, src).Patch(want)
		must(b, err)
	}
}
