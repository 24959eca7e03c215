package provision

import (
	"errors"
	"fmt"
	"strings"

	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/onion"
)

// origin is where a service's key comes from.
type origin int

const (
	fromVault origin = iota
	fromImport
	fromFolder // adopted
	fromSearch
)

// identity settles which key a service should have. An error is a conflict: going on would change
// an address that someone may rely on.
func (s *serviceState) identity() (*onion.Address, origin, error) {
	installed := s.folder.Address
	if s.vault.hasRetired(installed) {
		installed = nil
	}
	address, from := s.vault.address, fromVault
	switch {
	case s.vault.damage != nil:
		return nil, from, fmt.Errorf("the vault's key is damaged: %w; restore it from a backup, or set it aside with 'onionctl retire %s%s'",
			s.vault.damage, s.Name, map[bool]string{true: " --keep installed"}[installed != nil])
	case address != nil && installed != nil && *installed != *address:
		return nil, from, fmt.Errorf("%s holds the key of %s, but the vault has that of %s; choose with "+
			"'onionctl retire %s --keep vault' or '--keep installed', which delete neither", s.dir, installed, address, s.Name)
	case address == nil && installed != nil:
		address, from = installed, fromFolder
	}
	switch {
	case address != nil && s.imported != nil && s.imported.address != *address:
		return nil, from, fmt.Errorf("its address is %s, but 'import:' names the key of %s; remove 'import:', or set the present key aside with 'onionctl retire %s'",
			address, s.imported.address, s.Name)
	case address == nil && s.imported != nil:
		address, from = &s.imported.address, fromImport
	case address == nil && s.folder.Damage != nil:
		return nil, from, fmt.Errorf("%w; the vault has no copy, so restore or import the key, or move %s away to get a new address", s.folder.Damage, s.dir)
	case address == nil:
		return nil, fromSearch, nil
	}
	return address, from, s.checkPrefix(*address, from)
}

func (s *serviceState) checkPrefix(address onion.Address, from origin) error {
	if len(s.Prefixes) == 0 {
		return nil
	}
	for _, prefix := range s.Prefixes {
		if strings.HasPrefix(address.ID(), prefix) {
			return nil // the usual case, without compiling anything
		}
	}
	set, err := pattern.Compile(s.Prefixes...)
	if err != nil || set.Match((*[32]byte)(&address)) {
		return err
	}
	advice := fmt.Sprintf("set the key aside with 'onionctl retire %s' to get a new address", s.Name)
	if from == fromImport {
		advice = "import another key"
	}
	return fmt.Errorf("its address %s does not start with %.100s; change the prefix, or %s", address, strings.Join(s.Prefixes, " or "), advice)
}

// wasPrivate reports whether anything on the host says that the service admits listed clients only.
func (s *serviceState) wasPrivate() bool {
	return s.vault.private || s.vault.retiredPrivate || len(s.folder.Clients) > 0 ||
		s.vault.address == nil && s.imported != nil && s.imported.private
}

var errWouldOpen = errors.New("it is a private service, but the configuration lists no clients; " +
	"list them under 'clients:', or write 'clients: none' to open it to everyone")

// untouchable says why the service's folder must be left as it is.
func (s *serviceState) untouchable() error {
	switch {
	case s.declared != nil:
		return fmt.Errorf("%s declares %s outside onionctl's block; to hand the service over, delete that HiddenServiceDir line "+
			"and the service's lines after it, and apply again: the key stays and is adopted", s.declared, s.dir)
	case s.folder.Blocked != nil:
		return s.folder.Blocked
	}
	return s.unusable
}
