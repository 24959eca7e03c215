package servicedir

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/provision/internal/safepath"
)

const clientsDir = "authorized_clients"

// ClientSuffix ends the name of every file that Tor reads a client from.
const ClientSuffix = ".auth"

// Tor skips any other file with a warning, and with none left it admits everyone.
var clientLine = regexp.MustCompile(`^\s*descriptor\s*:\s*x25519\s*:\s*[A-Za-z2-7]{52}\s*$`)

// Client is a file in authorized_clients.
type Client struct {
	Content string // empty unless Tor would accept it
	Sound   bool   // its owner and mode are right, so Tor can read it
	skipped bool   // by Tor, for certain
}

// FailsOpen reports whether the folder has client files, but Tor would skip them all and admit everyone.
func (f Folder) FailsOpen() bool {
	for _, client := range f.Clients {
		if !client.skipped {
			return false
		}
	}
	return len(f.Clients) > 0
}

// Guarded reports whether Tor, reading the folder as it is, would refuse clients without a key.
func (f Folder) Guarded() bool {
	for _, client := range f.Clients {
		if client.Content != "" && client.Sound {
			return true
		}
	}
	return false
}

// ValidClients returns the files that Tor would accept once their owners and modes are right.
func (f Folder) ValidClients() map[string]string {
	valid := map[string]string{}
	for name, client := range f.Clients {
		if client.Content != "" {
			valid[name] = client.Content
		}
	}
	return valid
}

// HasClients reports whether a key folder from elsewhere is that of a private service.
func HasClients(path string) (bool, error) {
	dir, err := safepath.OpenDir(filepath.Join(path, clientsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer dir.Close()
	names, err := clientFiles(dir)
	return len(names) > 0, err
}

func clientFiles(dir *os.Root) ([]string, error) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ClientSuffix) && entry.Name() != ClientSuffix && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (in *inspection) checkClients(service *os.Root, groupReadable bool) {
	dir, err := durable.OpenDir(service, clientsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	var names []string
	if err == nil {
		defer dir.Close()
		in.checkDir(dir, groupReadable)
		names, err = clientFiles(dir)
	}
	if err != nil {
		in.Blocked = err
		in.fatal(err)
	}
	in.Clients = map[string]Client{}
	for _, name := range names {
		file := readSmall(dir, name, in.user)
		if !clientLine.MatchString(file.content) {
			file.content = ""
		}
		in.Clients[name] = Client{file.content, file.fault == "", file.closed || file.read && file.content == ""}
	}
}

// SetClients makes these files, by name, the only clients of a service. New ones come before old
// ones go, so that a private service is never without one.
func SetClients(path string, user safepath.Account, clients map[string]string) error {
	dir, err := open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return setClients(dir, user, clients)
}

func setClients(service *os.Root, user safepath.Account, clients map[string]string) error {
	dir, err := durable.OpenDir(service, clientsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return durable.CreateDir(service, clientsDir, dirAccess(user), func(staged *os.Root) error {
			return writeClients(staged, user, clients)
		})
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if err := writeClients(dir, user, clients); err != nil {
		return err
	}
	names, err := clientFiles(dir)
	for _, name := range names {
		if _, wanted := clients[name]; !wanted && err == nil {
			err = durable.Remove(dir, name)
		}
	}
	return err
}

func writeClients(dir *os.Root, user safepath.Account, clients map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(clients)) {
		if err := writeSmall(dir, name, user, clients[name]); err != nil {
			return err
		}
	}
	return nil
}
