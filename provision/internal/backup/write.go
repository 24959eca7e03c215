package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"path"
	"time"

	"filippo.io/age"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

// Archive is a finished backup.
type Archive struct {
	Encrypted []byte   `json:"-"`
	Keys      []Key    `json:"keys"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Make encrypts the vault of a state directory. If some keys cannot be read, it returns
// an archive of the others together with the error.
func Make(stateDir string, recipients ...age.Recipient) (*Archive, error) {
	found := collect(vault.At(stateDir))
	defer wipe(found.folders)
	incomplete := errors.Join(found.faults...)
	switch {
	case len(found.folders) == 0 && incomplete != nil:
		return nil, incomplete
	case len(found.folders) == 0:
		return nil, fmt.Errorf("the vault in %s holds no key; run 'onionctl apply' first, or name another with -c or --state-dir", stateDir)
	case len(found.folders) > maxKeys:
		return nil, fmt.Errorf("the vault holds more keys than the limit of %d", maxKeys)
	}
	encrypted, err := encrypt(found.folders, recipients)
	if err != nil {
		return nil, err
	}
	archive := &Archive{Encrypted: encrypted, Warnings: found.warnings}
	for _, f := range found.folders {
		archive.Keys = append(archive.Keys, f.Key)
	}
	return archive, incomplete
}

func encrypt(folders []*folder, recipients []age.Recipient) ([]byte, error) {
	var encrypted bytes.Buffer
	plain, err := age.Encrypt(&encrypted, recipients...)
	if err != nil {
		return nil, err
	}
	w := &writer{tar.NewWriter(plain), time.Now().Truncate(time.Second), map[string]bool{".": true}}
	if err := w.file(formatFile, durable.Bytes([]byte(format+"\n"))); err != nil {
		return nil, err
	}
	for _, f := range folders {
		for _, file := range f.files() {
			if err := w.file(path.Join(f.path(), file.Name), file.Content); err != nil {
				return nil, err
			}
		}
	}
	if err := errors.Join(w.tar.Close(), plain.Close()); err != nil {
		return nil, err
	}
	return encrypted.Bytes(), nil
}

// files derives all from the secret, so that a stale file in the vault does not spoil the backup.
func (f *folder) files() []keydir.File {
	files := append(keydir.Pair(f.secret), keydir.File{Name: onion.HostnameFile, Content: durable.Bytes([]byte(f.Address.String() + "\n"))})
	if f.Private {
		files = append(files, keydir.File{Name: vault.PrivateFile, Content: durable.Bytes(nil)})
	}
	return files
}

type writer struct {
	tar  *tar.Writer
	now  time.Time
	dirs map[string]bool // written so far
}

// dir writes an entry for a folder and its parents, which tar would otherwise make readable to all.
func (w *writer) dir(name string) error {
	if w.dirs[name] {
		return nil
	}
	w.dirs[name] = true
	if err := w.dir(path.Dir(name)); err != nil {
		return err
	}
	return w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o700, ModTime: w.now})
}

func (w *writer) file(name string, content durable.Content) error {
	var body bytes.Buffer
	defer func() { clear(body.Bytes()) }()
	if err := errors.Join(w.dir(path.Dir(name)), content(&body)); err != nil {
		return err
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o600, ModTime: w.now, Size: int64(body.Len())}
	if err := w.tar.WriteHeader(header); err != nil {
		return err
	}
	_, err := w.tar.Write(body.Bytes())
	return err
}
