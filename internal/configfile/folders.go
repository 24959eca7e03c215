package configfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// torEntry matches what Tor keeps in its data directory, with the endings of its temporary files.
var torEntry = regexp.MustCompile(`^(keys|state|lock|stats|sr-state|diff-cache|pt_state|fingerprint(-ed25519)?|hashed-fingerprint|` +
	`bridgelines|bw_accounting|router-stability|approved-routers|networkstatus-bridges|v3-status-votes|unparseable-descs?|` +
	`key-pinning-.*|(control|extended_orport)_auth_cookie|(cached|unverified|my)-(certs|consensus|microdesc|descriptors|extrainfo|status).*)` +
	`(\.tmp|\.new|\.old|\.\d+)?$`)

// checkFolders refuses service folders that overlap each other, Tor's own files or the vault.
// It compares names only: links, and a data directory that is not stated, show on the host.
func (r *reader) checkFolders(services []placedService) {
	dataDir := r.cfg.Tor.DataDir
	folderOf := func(s placedService) (string, *yaml.Node) {
		return cmp.Or(s.Dir, filepath.Join(dataDir, s.Name)), cmp.Or(s.fields["dir"], s.fields["name"])
	}
	owners := map[string]string{}
	for _, s := range services {
		dir, node := folderOf(s)
		switch other, taken := owners[dir]; {
		case taken:
			r.fail(node, "the services %s and %s have one directory; give each its own", quote(other), quote(s.Name))
		case filepath.Dir(dir) == filepath.Clean(dataDir) && torEntry.MatchString(filepath.Base(dir)):
			r.fail(node, "Tor keeps its own %s in its data directory; rename the service, or give it another folder with 'dir:'",
				quote(filepath.Base(dir)))
		case s.Dir == "":
		case dataDir != "" && within(dataDir, dir):
			r.fail(node, "dir is or holds Tor's data directory; name a folder for this service alone")
		case r.cfg.StateDir != "" && (within(r.cfg.StateDir, dir) || within(dir, filepath.Join(r.cfg.StateDir, "keys"))):
			r.fail(node, "dir overlaps the key vault in state_dir, which must stay a separate copy; name another folder")
		}
		owners[dir] = s.Name
	}
	for _, s := range services {
		dir, node := folderOf(s)
		for above := filepath.Dir(dir); above != filepath.Dir(above); above = filepath.Dir(above) {
			if other, taken := owners[above]; taken {
				r.fail(node, "the directory of %s lies inside that of %s; put them side by side", quote(s.Name), quote(other))
			}
		}
	}
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}
