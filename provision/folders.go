package provision

import (
	"errors"
	"fmt"

	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
)

// store copies a service's key to the vault, with the record that it is private.
func (j *job) store(s *servicePlan) error {
	if s.vault.address != nil {
		return j.vault.SetPrivate(s.Name, true)
	}
	load, source := servicedir.LoadKey, s.dir
	if s.origin == fromImport {
		load, source = loadImport, s.Import
	}
	key, err := expect(s.address)(load(source))
	if err != nil {
		return err
	}
	defer key.Wipe()
	return j.vault.Store(s.Name, key, s.Clients != nil || s.wasPrivate())
}

// protectVault only warns of a failure, which is no reason to hold up a revocation.
func (j *job) protectVault(p *plan, done *outcome) {
	if len(p.exposed) == 0 {
		return
	}
	if err := j.vault.Protect(); err != nil {
		j.warn(fmt.Sprintf("the vault in %s stays open to other users: %v", j.cfg.StateDir, err))
		return
	}
	done.did("", p.vaultActions()...)
}

// expect returns a filter that passes only the key which the plan was made for.
func expect(address *onion.Address) func(*onion.SecretKey, error) (*onion.SecretKey, error) {
	return func(key *onion.SecretKey, err error) (*onion.SecretKey, error) {
		if err != nil || key != nil && key.Address() == *address {
			return key, err
		}
		if key != nil {
			key.Wipe()
		}
		return nil, fmt.Errorf("the key of %s was moved just now; run apply again", address)
	}
}

// syncFolders writes the services' folders. A service whose folder fails keeps its old lines if
// that is safe, and holds up no other.
func (j *job) syncFolders(p *plan, done *outcome) error {
	var failures []error
	torsFiles := 0 // that it will write at the reload
	for _, s := range p.services {
		var err, noRoom error
		if p.due.services[s.Name] && s.untouchable() == nil {
			err = servicedir.Sweep(s.dir)
		}
		if err == nil && s.wanted != nil && s.untouchable() == nil && (s.reprove || !s.folder.Confirmed) {
			torsFiles += 2 // the hostname, and the folder of clients
			noRoom = servicedir.CheckRoom(s.dir, torsFiles+len(s.clients))
			err = noRoom
		}
		if err == nil && s.sync {
			done.did(s.Name, s.folderActions...)
			err = j.syncFolder(s)
		}
		if err == nil {
			continue
		}
		failures = append(failures, fmt.Errorf("%s: %w", s.Name, err))
		s.failed, s.open, s.wanted, s.torActions = true, false, s.lines, nil
		folder := servicedir.Inspect(s.dir, j.host.User, false)
		if s.lines != nil && (!s.safeAsItIs(folder) || noRoom != nil && !folder.Confirmed) {
			s.wanted, s.torActions = nil, []string{takeOutForNow}
		}
	}
	return errors.Join(failures...)
}

func (j *job) syncFolder(s *servicePlan) (err error) {
	want := servicedir.Want{Clients: s.clients, Reprove: s.reprove}
	if same(s.folder.Address, s.address) {
		want.Key, err = expect(s.address)(servicedir.LoadKey(s.dir))
	} else {
		want.Key, err = expect(s.address)(j.vault.Load(s.Name))
	}
	if err != nil {
		return err
	}
	defer want.Key.Wipe()
	if s.rekeys() {
		if want.Replaces, err = j.retiredKey(s); err != nil {
			return err
		}
		defer want.Replaces.Wipe()
	}
	return servicedir.Sync(s.dir, j.host.User, want)
}

func (s *servicePlan) rekeys() bool {
	return s.folder.Address != nil && !same(s.folder.Address, s.address)
}

// retiredKey proves, by reading it, that the vault has the key which the folder is about to lose.
func (j *job) retiredKey(s *servicePlan) (*onion.SecretKey, error) {
	return expect(s.folder.Address)(keydir.Load(j.vault.RetiredDir(s.Name, *s.folder.Address)))
}

// mendForStart puts right the folders of a Tor that is down and that we cannot start, since
// whoever starts it would get a dead Tor or new keys.
func (j *job) mendForStart(p *plan, done *outcome) error {
	var failures []error
	for _, s := range p.services {
		if s.sync && s.lines != nil && !s.store && !s.open && !s.rekeys() {
			done.did(s.Name, s.folderActions...)
			failures = append(failures, j.syncFolder(s))
		}
	}
	return errors.Join(failures...)
}
