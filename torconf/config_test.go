package torconf

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// svc is a service with one port, in the directory @/name.
func svc(name string) string {
	return "HiddenServiceDir @/" + name + "\nHiddenServicePort 80\n"
}

// summary shows services as "dir=port,port,Option value", without the root.
func summary(c *Config) string {
	var parts []string
	for _, s := range c.Services {
		items := slices.Clone(s.Ports)
		for _, option := range s.Options {
			items = append(items, strings.TrimPrefix(option.Name, "HiddenService")+" "+option.Value)
		}
		parts = append(parts, strings.TrimPrefix(s.Dir, c.src.WorkDir+"/")+"="+strings.Join(items, ","))
	}
	return strings.Join(parts, " ")
}

func nested(levels int) tree {
	files := tree{"torrc": "%include @/1\n", fmt.Sprint(levels): svc("a")}
	for i := 1; i < levels; i++ {
		files[fmt.Sprint(i)] = fmt.Sprintf("%%include @/%d\n", i+1)
	}
	return files
}

func TestLoadReadsAsTorDoes(t *testing.T) {
	needTor(t)
	const port = "\nHiddenServicePort 80\n"
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"case, tabs, CRLF, Latin-1":  {tree{"torrc": "# caf\xe9\r\n  hiddenservicedir\t@/a\r\n\tHIDDENSERVICEPORT 80\r\n"}, "a=80"},
		"lone carriage return":       {tree{"torrc": "HiddenServiceDir @/a\rb" + port}, "ab=80"},
		"no final newline":           {tree{"torrc": "HiddenServiceDir @/a\nHiddenServicePort 80"}, "a=80"},
		"abbreviations":              {tree{"torrc": "HiddenServiceD @/a\nHiddenServiceP 80\nHiddenServiceM 3\n"}, "a=80,MaxStreams 3"},
		"space in a bare path":       {tree{"torrc": "HiddenServiceDir @/a b" + port}, "a b=80"},
		"hash in a bare path":        {tree{"torrc": `HiddenServiceDir @/a\#b` + port}, `a\=80`},
		"escapes":                    {tree{"torrc": `HiddenServiceDir "@/\x41\101\t\\\"\'#\7" # c` + port}, "AA\t\\\"'#\a=80"},
		"escaped NUL":                {tree{"torrc": `HiddenServiceDir "@/a\0b"` + port}, "a=80"},
		"single quotes":              {tree{"torrc": "HiddenServiceDir @/'a'" + port}, "'a'=80"},
		"relative path and tilde":    {tree{"torrc": "HiddenServiceDir ~/x" + port}, "~/x=80"},
		"continuation over comments": {tree{"torrc": "HiddenServiceDir @/a\\\r\n# c\r\nb" + port}, "ab=80"},
		"comment in a continuation":  {tree{"torrc": "HiddenServiceDir @/a\\\nb# c\nd" + port}, "abd=80"},
		"backslash in a comment":     {tree{"torrc": "HiddenServiceDir @/a # c\\" + port}, "a=80"},
		"continuation, blank line":   {tree{"torrc": "HiddenServiceDir @/a\\\n" + port}, `a\=80`},
		"swallowed directory":        {tree{"torrc": svc("a") + "ContactInfo x\\\n# marker\n" + svc("b")}, "a=80,80"},
		"binding across options":     {tree{"torrc": svc("a") + "SocksPort 0\nHiddenServiceStatistics 0\nHiddenServicePort 22\n"}, "a=80,22"},
		"binding across an include":  {tree{"torrc": "%include @/x\nHiddenServicePort 22\n", "x": svc("a")}, "a=80,22"},
		"empty and obsolete options": {tree{"torrc": svc("a") + "HiddenServiceDir\nHiddenServiceAuthorizeClient x\nHiddenServicePort 22\n"}, "a=80,22"},
		"folder": {tree{"torrc": "%include @/d\n", "d/9": svc("a"), "d/10": svc("b"), "d/.tmp": svc("c"),
			"d/sub/x": svc("d"), "d/x.bak": svc("e"), "d/x~": svc("f"), "d/empty": ""}, "b=80 a=80 e=80 f=80"},
		"glob": {tree{"torrc": "%include @/d/*.conf\n%include @/none/*\n", "d/b.conf": svc("b"), "d/a.conf": svc("a"),
			"d/.c.conf": svc("c"), "d/x.bak": svc("x"), "d/z.conf/in": svc("z")}, "a=80 b=80 z=80"},
		"glob sorts whole paths":   {tree{"torrc": "%include @/d*/x\n", "d/x": svc("a"), "d-/x": svc("b"), "dfile": ""}, "b=80 a=80"},
		"glob with ranges":         {tree{"torrc": "%include @/d/[!a]?\n", "d/a1": svc("a"), "d/b1": svc("b")}, "b=80"},
		"glob counts bytes":        {tree{"torrc": "%include @/d/??\n", "d/é": svc("a"), "d/éé": svc("b")}, "a=80"},
		"glob finds the dots":      {tree{"torrc": "%include @/d/e/.*\n", "d/x": svc("b"), "d/e/x": svc("a"), "d/e/.x": svc("c")}, "a=80 b=80 c=80"},
		"glob for folders":         {tree{"torrc": "%include @/d/*/\n", "d/a": svc("a"), "d/b/x": svc("b")}, "b=80"},
		"brackets are no glob":     {tree{"torrc": "%include @/[x]\n", "[x]": svc("a"), "x": svc("b")}, "a=80"},
		"relative include":         {tree{"torrc": "%include d/x\n", "d/x": "%include y\n", "y": svc("a"), "d/y": svc("b")}, "a=80"},
		"thirty levels":            {nested(30), "a=80"},
		"defaults alone":           {tree{"torrc": "", "defaults": svc("a")}, "a=80"},
		"defaults replaced":        {tree{"torrc": svc("b") + "+" + svc("c"), "defaults": svc("a")}, "b=80 c=80"},
		"defaults extended":        {tree{"torrc": "+" + svc("b") + svc("c"), "defaults": svc("a")}, "a=80 b=80 c=80"},
		"port added to a defaults": {tree{"torrc": "+HiddenServicePort 22\n", "defaults": svc("a")}, "a=80,22"},
		"cleared":                  {tree{"torrc": svc("a") + "/HiddenServiceDir\n" + svc("b")}, "b=80"},
		"cleared by any option":    {tree{"torrc": svc("a") + "/HiddenServiceVersion\n" + svc("b")}, "b=80"},
	} {
		t.Run(name, func(t *testing.T) {
			src := test.files.write(t, t.TempDir())
			c := load(t, src)
			if got := summary(c); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if tors, refusal := torsView(t, src); !slices.Equal(view(c), tors) {
				t.Errorf("we read %q\nTor reads %q %s", view(c), tors, refusal)
			}
		})
	}
}

// wantError checks the place and the wording of an error.
func wantError(t *testing.T, err error, src Source, place, text string) {
	t.Helper()
	placed, ok := errors.AsType[*Error](err)
	if !ok || placed.Pos.String() != src.WorkDir+"/"+place || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v\nwant an error at %s with %q", err, place, text)
	}
}

func TestLoadRefusesWhatTorRefuses(t *testing.T) {
	needTor(t)
	for name, test := range map[string]struct {
		files       tree
		place, text string
	}{
		"byte order mark":       {tree{"torrc": "\xef\xbb\xbf# c\n"}, "torrc:1", "byte order mark"},
		"equals sign":           {tree{"torrc": "\nSocksPort=0\n"}, "torrc:2", "no such option"},
		"capital Include":       {tree{"torrc": "%Include @/x\n", "x": ""}, "torrc:1", "lower case"},
		"unicode escape":        {tree{"torrc": "ContactInfo a\\\nb\n" + `ContactInfo "\u00e9"`}, "torrc:3", "escape"},
		"octal above 255":       {tree{"torrc": `ContactInfo "\400"`}, "torrc:1", "escape"},
		"open quote":            {tree{"torrc": "ContactInfo \"a\nb\"\n"}, "torrc:1", "closing quote"},
		"text after a quote":    {tree{"torrc": `ContactInfo "a" b`}, "torrc:1", "follows"},
		"port before directory": {tree{"torrc": "%include @/x\n", "x": "\nHiddenServicePort 80\n"}, "x:2", "no HiddenServiceDir"},
		"virtual option":        {tree{"torrc": "HiddenServiceOptions x\n"}, "torrc:1", "cannot be set"},
		"missing include":       {tree{"torrc": "%include @/x\n"}, "torrc:1", "no such file"},
		"empty include":         {tree{"torrc": "%include\n"}, "torrc:1", "no path"},
		"thirty-one levels":     {nested(31), "30:1", "nested too deeply"},
		"loop":                  {tree{"torrc": "%include @/torrc\n"}, "torrc:1", "includes itself"},
		"fault in the defaults": {tree{"torrc": "", "defaults": `ContactInfo "`}, "defaults:1", "closing quote"},
	} {
		t.Run(name, func(t *testing.T) {
			src := test.files.write(t, t.TempDir())
			_, err := Load(src)
			wantError(t, err, src, test.place, test.text)
			if _, refusal := torsView(t, src); refusal == "" {
				t.Error("Tor accepts this")
			}
		})
	}
}

func TestLoadRefusesWhatWouldMislead(t *testing.T) {
	for name, test := range map[string]struct {
		files       tree
		place, text string
	}{
		"NUL":         {tree{"torrc": "%include @/x\n", "x": "\n#\x00\n" + svc("a")}, "x:2", "NUL"},
		"POSIX class": {tree{"torrc": "%include @/[[:digit:]]*\n"}, "torrc:1", "cannot tell"},
		"pipe":        {tree{"torrc": "%include @/pipe\n"}, "torrc:1", "neither a file nor a directory"},
	} {
		t.Run(name, func(t *testing.T) {
			src := test.files.write(t, t.TempDir())
			must(t, syscall.Mkfifo(src.WorkDir+"/pipe", 0o600))
			_, err := Load(src)
			wantError(t, err, src, test.place, test.text)
		})
	}
}

func TestMissingTorrcIsNotExist(t *testing.T) {
	if _, err := Load(tree{}.write(t, t.TempDir())); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSettingsLayerOverTheDefaults(t *testing.T) {
	src := tree{
		"defaults": "User tor\nDataDirectory /a\nSocksPort 1\nSocksPort 2\nControlSocket /s\nSandbox 1\nControlPort 3\n",
		"torrc":    "datadir /b\n+SocksPort 3\nControlSocket /t\nSandbox\n/ControlPort\nDisableNetwork 0\nDisableNetwork 1\n",
	}.write(t, t.TempDir())
	c := load(t, src)
	for name, want := range map[string]string{
		"user": "tor", "DataDirectory": "/b", "SocksPort": "1 2 3", "ControlSocket": "/t", "Sandbox": "", "ControlPort": "", "DisableNetwork": "1",
	} {
		var values []string
		for _, setting := range c.Settings(name) {
			values = append(values, setting.Value)
		}
		if got := strings.Join(values, " "); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got, want := c.Settings("DisableNetwork")[0].Pos, (Position{src.Torrc, 7}); got != want {
		t.Errorf("DisableNetwork is at %v, want %v", got, want)
	}
	if got := c.Value("SocksPort") + c.Value("Sandbox"); got != "3" {
		t.Errorf("Value gave %q", got)
	}
}

func TestLoadWarnsOfVanishedDefaults(t *testing.T) {
	src := tree{"defaults": "\n" + svc("a"), "torrc": svc("b")}.write(t, t.TempDir())
	got := load(t, src).Warnings
	if len(got) != 1 || !strings.HasPrefix(got[0], src.Torrc+":1: ") || !strings.Contains(got[0], src.Defaults+":2") {
		t.Errorf("got %q", got)
	}
}

func TestCovers(t *testing.T) {
	src := tree{
		"torrc": "%include @/link\n%include @/glob/*.conf\n%include @/later/*\n" + block("%include @/ours\n"),
		"dir/x": "%include @/plain\n", "glob/x": "", "plain": "", "ours": "",
	}.write(t, t.TempDir())
	must(t, os.Symlink("dir", src.WorkDir+"/link"))
	c := load(t, src)
	for name, want := range map[string]bool{
		"dir/new": true, "link/new": true, "glob/new.conf": true, "later/new": true, "plain": true,
		"dir/.new": false, "dir/sub/new": false, "glob/new": false, "glob/.new.conf": false, "ours": false, "other": false,
	} {
		if got := c.covers(src.WorkDir + "/" + name); got != want {
			t.Errorf("covers(%s) = %v", name, got)
		}
	}
}

func TestOverlayShowsPendingFiles(t *testing.T) {
	root := t.TempDir()
	src := tree{"d/a": svc("old"), "d/c": svc("c")}.write(t, root)
	pending := map[string][]byte{}
	for name, content := range (tree{"torrc": "%include @/d\n", "d/a": svc("a"), "d/b": svc("b")}) {
		pending[root+"/"+name] = []byte(strings.ReplaceAll(content, "@", root))
	}
	src.FS = Overlay(nil, pending)
	if got, want := summary(load(t, src)), "a=80 b=80 c=80"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
