// Package servicedir inspects and mends the folders that Tor reads its services' keys from. Tor's
// user owns them, so nothing found there is trusted: links are not followed, and a file whose owner
// or mode is wrong is written anew, never changed in place.
package servicedir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/safepath"
)

const (
	dirMode  fs.FileMode = 0o700
	fileMode fs.FileMode = 0o600

	smallFileLimit = 1024
	secretFileSize = 96
)

// Folder is what a service's folder holds.
type Folder struct {
	Exists  bool
	Address *onion.Address // of the secret key, if that is valid
	// Damage says why there is no address although the folder has, or had, a secret key.
	Damage error
	// Blocked says why the folder must be left alone.
	Blocked error
	// Drift lists what Sync would mend without being given a key.
	Drift []string
	// Fatal says why Tor would exit on this folder, or would replace its key.
	Fatal error
	// Confirmed means that the hostname file, which only Tor writes, names the key's address.
	Confirmed bool
	Clients   map[string]Client // by file name
}

type inspection struct {
	Folder
	user safepath.Account
}

// Inspect reads a folder. With groupReadable, Tor accepts one that its group may read.
func Inspect(path string, user safepath.Account, groupReadable bool) Folder {
	in := &inspection{user: user}
	dir, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Folder{}
	} else if err != nil {
		return Folder{Exists: true, Blocked: err, Fatal: fatalUnlessReachedByLink(path, err)}
	}
	defer dir.Close()
	in.Exists = true
	in.checkDir(dir, groupReadable)
	in.checkKeys(dir)
	in.checkClients(dir, groupReadable)
	return in.Folder
}

// open follows no link in the last name of path, as Tor refuses one there unless a slash follows it.
func open(path string) (*os.Root, error) {
	if strings.HasSuffix(path, "/") {
		return safepath.OpenDir(path)
	}
	parent, err := safepath.OpenDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return durable.OpenDir(parent, filepath.Base(path))
}

// fatalUnlessReachedByLink spares a folder below a link, which Tor follows and we do not.
func fatalUnlessReachedByLink(path string, err error) error {
	if info, statErr := os.Lstat(path); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

func (in *inspection) drift(fatal bool, path, fault string) {
	text := path + " " + fault
	in.Drift = append(in.Drift, text)
	if fatal {
		in.fatal(errors.New(text))
	}
}

func (in *inspection) fatal(err error) {
	if in.Fatal == nil {
		in.Fatal = err
	}
}

// misfit describes a wrong owner or mode, or returns "". Tor's own folders inherit a setgid bit.
func misfit(info fs.FileInfo, user safepath.Account, mode fs.FileMode) string {
	if owner := safepath.OwnerOf(info); owner.UID != user.UID {
		return fmt.Sprintf("belongs to user %d, not to %s", owner.UID, user.Name)
	} else if info.Mode().Perm() != mode {
		return fmt.Sprintf("has mode %04o, not %04o", info.Mode().Perm(), mode)
	}
	return ""
}

func (in *inspection) checkDir(dir *os.Root, groupReadable bool) {
	info, err := dir.Stat(".")
	if err != nil {
		in.Blocked = err
	} else if fault := misfit(info, in.user, dirMode); fault != "" {
		tolerated := groupReadable && safepath.OwnerOf(info).UID == in.user.UID && info.Mode().Perm()&^0o050 == dirMode
		in.drift(!tolerated, dir.Name(), fault)
	}
}

func (in *inspection) checkKeys(dir *os.Root) {
	path := filepath.Join(dir.Name(), onion.SecretKeyFile)
	key, info, err := readKey(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		in.checkKeyless(dir)
	case errors.Is(err, safepath.ErrLink):
		in.Blocked = err
		if info, statErr := os.Stat(path); statErr != nil || info.Size() != secretFileSize || !in.user.May(safepath.Read, path, info) {
			in.fatal(err)
		}
	case errors.As(err, new(*fs.PathError)):
		in.Blocked = err // a key that cannot be read now may be whole
		in.fatal(err)
	case err != nil:
		in.Damage = err
		in.fatal(err)
	default:
		key.Wipe()
		in.Address = new(key.Address())
		if fault := misfit(info, in.user, fileMode); fault != "" {
			in.drift(!in.user.May(safepath.Read, path, info), path, fault)
		}
		in.checkDerived(dir)
	}
}

func (in *inspection) checkKeyless(dir *os.Root) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	has := func(match func(name string) bool) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return match(entry.Name()) })
	}
	switch {
	case err != nil:
		in.Blocked = err
	case has(func(name string) bool { return name == onion.PublicKeyFile }):
		in.Damage = fmt.Errorf("%s has a public key but no secret key", dir.Name())
		in.fatal(in.Damage)
	case has(func(name string) bool { return name == "private_key" }):
		in.Blocked = fmt.Errorf("%s holds the RSA key of a version 2 service, which Tor no longer runs; "+
			"move the folder away to get a new address", dir.Name())
	case has(func(name string) bool { return name == onion.HostnameFile || strings.HasPrefix(name, damagedPrefix) }):
		in.Damage = fmt.Errorf("%s has lost its secret key", dir.Name())
	case has(func(name string) bool { return name != clientsDir && !durable.IsStaged(name) }):
		// A slip in "dir:" must not hand /etc or a home to Tor's user.
		in.Blocked = fmt.Errorf("%s holds other files and no key; give the service a folder of its own", dir.Name())
	}
}

func (in *inspection) checkDerived(dir *os.Root) {
	public := readSmall(dir, onion.PublicKeyFile, in.user)
	if fault := public.differsFrom(string(in.Address.PublicFile())); fault != "" {
		// Tor writes a missing or short file again, but exits on that of another key.
		other, err := onion.ParsePublicFile([]byte(public.content))
		in.drift(err == nil && other != *in.Address, filepath.Join(dir.Name(), onion.PublicKeyFile), fault)
	}
	hostname := readSmall(dir, onion.HostnameFile, in.user)
	in.Confirmed = hostname.content == hostnameOf(*in.Address)
	if fault := hostname.differsFrom(hostnameOf(*in.Address)); fault != "" && !hostname.missing {
		in.drift(false, filepath.Join(dir.Name(), onion.HostnameFile), fault)
	}
}

func hostnameOf(address onion.Address) string { return address.String() + "\n" }

func readKey(dir *os.Root) (*onion.SecretKey, fs.FileInfo, error) {
	file, info, err := safepath.OpenFile(dir, onion.SecretKeyFile)
	if err != nil {
		return nil, nil, err
	}
	key, err := keydir.Read(file)
	return key, info, err
}

// LoadKey reads the secret key in a service's folder. The caller wipes it.
func LoadKey(path string) (*onion.SecretKey, error) {
	dir, err := open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	key, _, err := readKey(dir)
	return key, err
}

// smallFile is a file that holds no secret.
type smallFile struct {
	content string
	missing bool
	read    bool   // the content is known
	closed  bool   // to Tor's user
	fault   string // of its kind, owner or mode
}

func readSmall(dir *os.Root, name string, user safepath.Account) smallFile {
	file, info, err := safepath.OpenFile(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return smallFile{missing: true, fault: "is missing"}
	} else if err != nil {
		return smallFile{fault: "is a link, or cannot be opened"}
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, smallFileLimit))
	if err != nil {
		return smallFile{fault: "cannot be read"}
	}
	closed := !user.May(safepath.Read, filepath.Join(dir.Name(), name), info)
	return smallFile{content: string(content), read: true, closed: closed, fault: misfit(info, user, fileMode)}
}

func (f smallFile) differsFrom(content string) string {
	if f.fault == "" && f.content != content {
		return "does not match the secret key"
	}
	return f.fault
}
