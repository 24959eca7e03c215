package servicedir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/safepath"
)

const damagedPrefix = onion.SecretKeyFile + ".damaged-"

// Want is what a folder should hold.
type Want struct {
	Key *onion.SecretKey
	// Replaces is the vault's copy of the one other key that may give way to Key.
	Replaces *onion.SecretKey
	// Clients are the files of authorized_clients. Nil leaves them as they are.
	Clients map[string]string
	// Reprove removes the hostname file, so that its return shows that Tor has loaded the key.
	Reprove bool
}

func dirAccess(user safepath.Account) durable.Access {
	return durable.Access{Mode: dirMode, Owner: &user.Owner}
}

func fileAccess(user safepath.Account) durable.Access {
	return durable.Access{Mode: fileMode, Owner: &user.Owner}
}

// Sync makes a folder hold what is wanted, with Tor's owner and modes. A new folder appears whole.
// In an old one, no step leaves Tor worse off than the one before.
func Sync(path string, user safepath.Account, want Want) error {
	parent, err := safepath.MakeDirs(filepath.Dir(path), dirAccess(user))
	if err != nil {
		return err
	}
	defer parent.Close()
	dir, err := durable.OpenDir(parent, filepath.Base(path))
	if errors.Is(err, fs.ErrNotExist) {
		return durable.CreateDir(parent, filepath.Base(path), dirAccess(user), func(staged *os.Root) error {
			if err := keydir.Fill(staged, &user.Owner, keydir.Pair(want.Key)); err != nil || want.Clients == nil {
				return err
			}
			return setClients(staged, user, want.Clients)
		})
	} else if err != nil {
		return err
	}
	defer dir.Close()
	return mend(dir, user, want)
}

// mend gives the folder to Tor's user last: with key files that it cannot read, Tor would replace them.
func mend(dir *os.Root, user safepath.Account, want Want) error {
	if want.Clients != nil {
		if err := setClients(dir, user, want.Clients); err != nil {
			return err
		}
	}
	if want.Reprove || readSmall(dir, onion.HostnameFile, user).differsFrom(hostnameOf(want.Key.Address())) != "" {
		if err := durable.Remove(dir, onion.HostnameFile); err != nil {
			return err
		}
	}
	if err := putKey(dir, user, want); err != nil {
		return err
	}
	clients, err := durable.OpenDir(dir, clientsDir)
	if err == nil {
		defer clients.Close()
		err = mendAccess(clients, user)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return mendAccess(dir, user)
}

func mendAccess(dir *os.Root, user safepath.Account) error {
	if info, err := dir.Stat("."); err != nil || misfit(info, user, dirMode) == "" {
		return err
	}
	return errors.Join(dirAccess(user).SetDir(dir), durable.Sync(dir))
}

func putKey(dir *os.Root, user safepath.Account, want Want) error {
	writePublic := func() error {
		return writeSmall(dir, onion.PublicKeyFile, user, string(want.Key.Address().PublicFile()))
	}
	writeSecret := func() error {
		return durable.Replace(dir, onion.SecretKeyFile, fileAccess(user), want.Key.WriteSecretFile)
	}
	held, info, err := readKey(dir)
	if err == nil {
		defer held.Wipe()
	}
	switch {
	case err == nil && held.Address() == want.Key.Address():
		if misfit(info, user, fileMode) == "" {
			return writePublic()
		}
		want.Key = held // the same address can come with another nonce half
		return inOrder(writeSecret, writePublic)
	case err == nil && want.Replaces != nil && held.Address() == want.Replaces.Address():
		// Tor starts from a secret alone, but not from one beside another's public file.
		return inOrder(func() error { return durable.Remove(dir, onion.PublicKeyFile) }, writeSecret, writePublic)
	case err == nil:
		return fmt.Errorf("%s now holds the key of %s, which is left as it is; run apply again", dir.Name(), held.Address())
	// Beside a public file, Tor makes no key of its own.
	case errors.Is(err, fs.ErrNotExist):
		return inOrder(writePublic, writeSecret)
	case errors.Is(err, safepath.ErrLink), errors.As(err, new(*fs.PathError)):
		return err
	}
	aside := damagedPrefix + time.Now().UTC().Format("20060102-150405-") + rand.Text()[:4]
	return inOrder(writePublic, func() error { return dir.Rename(onion.SecretKeyFile, aside) }, writeSecret)
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func writeSmall(dir *os.Root, name string, user safepath.Account, content string) error {
	if readSmall(dir, name, user).differsFrom(content) == "" {
		return nil
	}
	return durable.Replace(dir, name, fileAccess(user), durable.Bytes([]byte(content)))
}

// Sweep removes what a killed Sync left in and beside a folder. The vault has any key among it.
func Sweep(path string) error {
	for _, place := range []struct{ dir, name string }{
		{filepath.Dir(path), filepath.Base(path)},
		{path, durable.AnyName},
		{filepath.Join(path, clientsDir), durable.AnyName},
	} {
		dir, err := safepath.OpenDir(place.dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if err := errors.Join(durable.Sweep(dir, place.name), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
