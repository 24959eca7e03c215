package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/safepath"
	"github.com/onionctl/onionctl/torconf"
)

// Load reads Tor's configuration. The services in reclaim count as ours if the markers are lost.
func (h *Host) Load(reclaim []torconf.Service) (*torconf.Config, error) {
	source := torconf.Source{Torrc: h.Torrc, WorkDir: h.WorkDir, Reclaim: reclaim, FS: guardedFS{torconf.Overlay(nil, nil)}}
	standIns := maps.Clone(h.standIns)
	if h.Manager == config.Private && missing(h.Torrc) {
		standIns[h.Torrc] = nil
	}
	if len(standIns) > 0 {
		source.FS = torconf.Overlay(source.FS, standIns)
	}
	if _, standsIn := standIns[h.Defaults]; standsIn || !missing(h.Defaults) { // Tor ignores a missing one
		source.Defaults = h.Defaults
	}
	conf, err := torconf.Load(source)
	if errors.Is(err, fs.ErrNotExist) && missing(h.Torrc) {
		return nil, fmt.Errorf("%s does not exist; install Tor, as with 'apt install tor', or set tor.torrc", h.Torrc)
	}
	return conf, err
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// guardedFS reads no file through a link that Tor's user could have made.
type guardedFS struct{ torconf.FS }

func (guardedFS) ReadFile(name string) ([]byte, error) { return readFile(name) }

// Resolve keeps an edit from being aimed through such a link. Folders are only compared.
func (g guardedFS) Resolve(name string) string {
	resolved := g.FS.Resolve(name)
	if trusted, err := safepath.Resolve(name); resolved != name && err == nil && !isDir(resolved) {
		return trusted
	}
	return resolved
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readFile(path string) ([]byte, error) {
	file, _, err := safepath.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}

// Write makes one edit of Tor's configuration. The file keeps its owner and mode, unless Tor could
// not read it with them.
func (h *Host) Write(edit torconf.Edit) error {
	dir, err := safepath.MakeDirs(filepath.Dir(edit.Path), durable.Access{Mode: 0o755})
	if err != nil {
		return err
	}
	defer dir.Close()
	name, access := filepath.Base(edit.Path), durable.Access{Mode: 0o644}
	var content []byte
	file, info, err := safepath.OpenFile(dir, name)
	if err == nil {
		defer file.Close()
		if h.User.May(safepath.Read, edit.Path, info) {
			access = durable.Access{Mode: info.Mode().Perm(), Owner: new(safepath.OwnerOf(info)), Like: file}
		}
		content, err = io.ReadAll(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if string(content) != string(edit.Old) {
		return fmt.Errorf("something else changed %s just now; run apply again", edit.Path)
	}
	if err := durable.Sweep(dir, name); err != nil {
		return err
	}
	return durable.Replace(dir, name, access, durable.Bytes(edit.New))
}

// MakeReadable writes a file anew, so that Tor's user may read it.
func (h *Host) MakeReadable(path string) error {
	content, err := readFile(path)
	if err != nil {
		return err
	}
	resolved, err := safepath.Resolve(path)
	if err != nil {
		return err
	}
	return h.Write(torconf.Edit{Path: resolved, Old: content, New: content})
}

// Undo takes back an edit, whether or not Write got as far as making it.
func (h *Host) Undo(edit torconf.Edit) error {
	if content, err := readFile(edit.Path); errors.Is(err, fs.ErrNotExist) || err == nil && string(content) != string(edit.New) {
		return nil
	}
	if !edit.Create {
		return h.Write(torconf.Edit{Path: edit.Path, Old: edit.New, New: edit.Old})
	}
	dir, err := safepath.OpenDir(filepath.Dir(edit.Path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return durable.Remove(dir, filepath.Base(edit.Path))
}
