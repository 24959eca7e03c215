package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/vault"
)

const (
	maxArchiveSize = 1 << 30 // a key takes under 10 KiB
	maxFileSize    = 4096
)

// reader gathers an archive's keys in memory. No name or mode in the archive reaches the disk unchecked.
type reader struct {
	folders []*folder
	byPath  map[string]*folder
	claims  map[*folder][]onion.Address // what the files beside a secret say its address is
	seen    map[string]bool
}

// read returns the keys of a decrypted backup, all or none.
func read(plain io.Reader) ([]*folder, error) {
	r := &reader{byPath: map[string]*folder{}, claims: map[*folder][]onion.Address{}, seen: map[string]bool{}}
	limited := &io.LimitedReader{R: plain, N: maxArchiveSize + 1}
	err := r.entries(limited)
	if limited.N == 0 {
		err = fmt.Errorf("it is larger than the limit of %d GiB", maxArchiveSize>>30)
	}
	if err == nil {
		err = r.complete()
	}
	if err != nil {
		wipe(r.folders)
		return nil, err
	}
	return r.folders, nil
}

func (r *reader) entries(plain io.Reader) error {
	archive := tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// Only its last chunk proves that an age file is whole.
			if _, err = io.Copy(io.Discard, plain); err == nil {
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("it is cut short, damaged or no tar archive: %w", err)
		}
		if err := r.entry(header, archive); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
}

var errForeign = errors.New("a backup holds no such file")

func (r *reader) entry(header *tar.Header, body io.Reader) error {
	name := strings.TrimPrefix(header.Name, "./")
	switch {
	case header.Typeflag == tar.TypeDir:
		return nil // folders are made for the keys, never from the archive
	case header.Typeflag != tar.TypeReg:
		return errors.New("a backup holds no links or devices")
	case header.Size > maxFileSize:
		return errors.New("no file of a backup is this large")
	case r.seen[name]:
		return errors.New("it occurs twice")
	}
	r.seen[name] = true
	content := make([]byte, header.Size)
	defer clear(content)
	if _, err := io.ReadFull(body, content); err != nil {
		return fmt.Errorf("the backup is cut short or damaged here: %w", err)
	}
	if name == formatFile {
		if string(bytes.TrimSpace(content)) != format {
			return fmt.Errorf("this onionctl reads the format %q, and the backup has another; restore it with a newer onionctl", format)
		}
		return nil
	}
	dir, file := path.Split(name)
	f, err := r.folder(dir)
	if err != nil {
		return err
	}
	return r.keyFile(f, file, content)
}

// folder returns the key for "keys/NAME/" or "retired/NAME/ADDRESS/".
func (r *reader) folder(dir string) (*folder, error) {
	if f := r.byPath[dir]; f != nil {
		return f, nil
	}
	parts := strings.Split(strings.TrimSuffix(dir, "/"), "/")
	retired := len(parts) == 3 && parts[0] == vault.RetiredDir && plainName(parts[2])
	current := len(parts) == 2 && parts[0] == vault.KeysDir
	switch {
	case !retired && !current || !plainName(parts[1]):
		return nil, errForeign
	case len(r.folders) == maxKeys:
		return nil, fmt.Errorf("there are more keys than the limit of %d", maxKeys)
	}
	f := &folder{Key: Key{Name: parts[1], Retired: retired}}
	r.byPath[dir] = f
	r.folders = append(r.folders, f)
	return f, nil
}

func (r *reader) keyFile(f *folder, name string, content []byte) (err error) {
	var claimed onion.Address
	switch name {
	case vault.PrivateFile:
		f.Private = true
		return nil
	case onion.SecretKeyFile:
		f.secret, err = onion.ReadSecretKey(bytes.NewReader(content))
		return err
	case onion.PublicKeyFile:
		claimed, err = onion.ParsePublicFile(content)
	case onion.HostnameFile:
		if claimed, err = onion.ParseAddress(string(content)); err != nil {
			err = errors.New("it holds no onion address") // the parser's error would quote what it does hold
		}
	default:
		return errForeign
	}
	r.claims[f] = append(r.claims[f], claimed)
	return err
}

func (r *reader) complete() error {
	if !r.seen[formatFile] {
		return fmt.Errorf("it has no file %q, so onionctl did not make it", formatFile)
	}
	for _, f := range r.folders {
		if f.secret == nil {
			return fmt.Errorf("a folder of %q has no %s", f.Name, onion.SecretKeyFile)
		}
		f.Address = f.secret.Address()
		for _, claimed := range r.claims[f] {
			if claimed != f.Address {
				return fmt.Errorf("a secret key of %q gives %s, but a file beside it says %s", f.Name, f.Address, claimed)
			}
		}
	}
	return nil
}
