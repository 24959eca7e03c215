// Package test holds the rules of the whole module. The folders below it hold the end-to-end tests.
package test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/onionctl/onionctl/"

// imports maps each package of the module, by its folder, to a list that go list knows.
func imports(t *testing.T, field string) map[string][]string {
	t.Helper()
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "./")) {
		paths := strings.Fields(line)
		all[paths[0]] = paths[1:]
	}
	return all
}

func within(path string, trees ...string) bool {
	for _, tree := range trees {
		if path == tree || strings.HasPrefix(path, tree+"/") {
			return true
		}
	}
	return false
}

func TestEachLibraryHasOneHome(t *testing.T) {
	direct := imports(t, "Imports")
	for library, homes := range map[string][]string{
		"github.com/cretz/bine":        {"./provision/internal/control"},
		"github.com/coreos/go-systemd": {"./systemd", "./internal/console"},
		"github.com/spf13/viper":       {"./internal/configfile"},
		"github.com/spf13/cobra":       {"./cmd/onionctl"},
		"github.com/ebitengine/purego": {"./cuda/internal/driver"},
		"./internal/secret":            {"./onion", "./search", "./cmd/onionctl"},
	} {
		used := false
		for importer, paths := range direct {
			for _, path := range paths {
				if within(path, library) {
					if used = true; !slices.Contains(homes, importer) {
						t.Errorf("%s imports %s, which belongs in %v", importer, path, homes)
					}
				}
			}
		}
		if !used {
			t.Errorf("nothing imports %s", library)
		}
	}
}

func TestDependenciesRunOneWay(t *testing.T) {
	all := imports(t, "Deps")
	secrets := []string{"./onion", "./internal/secret"}
	for importer, forbidden := range map[string][]string{
		"./provision":           {"github.com/spf13", "./internal/configfile"},
		"./torconf":             {"."},
		"./onion":               {"./search", "./provision", "./cuda"},
		"./search":              {"./provision", "./torconf", "./systemd"},
		"./cuda":                secrets,
		"./search/internal/cpu": secrets,
		"./cmd/onionctl":        {"testing", "./internal/tortest", "./internal/standin"},
	} {
		if len(all[importer]) == 0 {
			t.Errorf("there is no package %s", importer)
		}
		for _, path := range all[importer] {
			if within(path, forbidden...) {
				t.Errorf("%s depends on %s", importer, path)
			}
		}
	}
}
