package provision

import (
	"context"
	"fmt"
	"slices"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
)

// Keep says which key a service keeps when the vault's and the installed one differ.
type Keep string

// The choices.
const (
	KeepNeither   Keep = "" // the next Apply finds or imports a new key
	KeepVault     Keep = "vault"
	KeepInstalled Keep = "installed"
)

// Retirement is the outcome of Retire.
type Retirement struct {
	Name    string `json:"name"`
	Retired string `json:"retired"` // the address; empty for a damaged key
	Dir     string `json:"dir"`     // where that key is now
	Kept    string `json:"kept,omitempty"`
}

// Retire sets a service's key aside in the vault, and deletes nothing. It leaves Tor alone, which
// serves the old address until Apply has the next key.
func Retire(ctx context.Context, cfg *config.Config, name string, keep Keep, options Options) (*Retirement, error) {
	index := slices.IndexFunc(cfg.Services, func(s config.Service) bool { return s.Name == name })
	if index < 0 {
		return nil, exit.With(exit.Usage, fmt.Errorf("%s lists no service %q", cfg.Path, name))
	}
	if keep != KeepNeither && keep != KeepVault && keep != KeepInstalled {
		return nil, exit.With(exit.Usage, fmt.Errorf("--keep is vault or installed, not %q", keep))
	}
	j, err := newJob(ctx, cfg, options, nil)
	if err != nil {
		return nil, err
	}
	defer j.close()
	held, err := j.lock(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	s, err := j.observeService(cfg.Services[index])
	if err != nil {
		return nil, err
	}
	if err := s.checkRetire(keep); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return j.retire(s, keep)
}

func (s *serviceState) inVault() bool { return s.vault.address != nil || s.vault.damage != nil }

// retiring returns the address that a choice gives up.
func (s *serviceState) retiring(keep Keep) *onion.Address {
	if keep == KeepVault || !s.inVault() {
		return s.folder.Address
	}
	return s.vault.address
}

func (s *serviceState) checkRetire(keep Keep) error {
	installed := s.folder.Address != nil && (keep == KeepInstalled || !s.vault.hasRetired(s.folder.Address))
	differ := installed && s.inVault() && !same(s.folder.Address, s.vault.address)
	switch {
	case s.folder.Blocked != nil:
		return s.folder.Blocked
	case keep != KeepNeither && !differ:
		return fmt.Errorf("the vault and %s do not hold two different keys, so there is nothing for --keep to settle", s.dir)
	case keep == KeepVault && s.vault.damage != nil:
		return fmt.Errorf("the vault's key is damaged: %w", s.vault.damage)
	case keep == KeepNeither && differ:
		return fmt.Errorf("the vault's key is not that of %s in %s; say which stays with --keep vault or --keep installed", s.folder.Address, s.dir)
	case !installed && !s.inVault():
		return fmt.Errorf("it has no key to retire; 'onionctl plan' shows what apply would do")
	case keep == KeepNeither && s.folder.Damage != nil && s.vault.address != nil:
		return fmt.Errorf("%w; apply first, which mends that", s.folder.Damage)
	case s.imported != nil && same(&s.imported.address, s.retiring(keep)):
		return fmt.Errorf("'import:' names the key of %s, so the next apply would bring it back; remove or change that line first", s.imported.address)
	}
	return nil
}

func (j *job) retire(s *serviceState, keep Keep) (r *Retirement, err error) {
	r = &Retirement{Name: s.Name}
	if address := s.retiring(keep); address != nil {
		r.Retired = address.String()
	}
	if keep == KeepNeither && s.inVault() {
		r.Dir, err = j.vault.Retire(s.Name)
		return r, err
	}
	installed, err := expect(s.folder.Address)(servicedir.LoadKey(s.dir))
	if err != nil {
		return nil, err
	}
	defer installed.Wipe()
	if keep != KeepInstalled {
		if keep == KeepVault {
			r.Kept = s.vault.address.String()
		}
		r.Dir = j.vault.RetiredDir(s.Name, installed.Address())
		return r, j.vault.StoreRetired(s.Name, installed, s.wasPrivate())
	}
	if r.Dir, err = j.vault.Retire(s.Name); err != nil {
		return nil, err
	}
	r.Kept = installed.Address().String()
	return r, j.vault.Store(s.Name, installed, s.wasPrivate())
}
