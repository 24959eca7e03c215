package provision

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/servicedir"
	"github.com/onionctl/onionctl/torconf"
)

// servicePlan is what to do for one service.
type servicePlan struct {
	*serviceState
	address  *onion.Address // that it has, or will have after this plan
	origin   origin
	conflict error

	store   bool              // put the key, or the record that it is private, in the vault
	sync    bool              // write in its folder
	reprove bool              // have Tor write the hostname again
	clients map[string]string // for its folder; nil leaves them
	open    bool              // remove its clients, once torrc has its new ports
	wanted  *torconf.Service  // its lines in our block; nil takes it out
	reload  bool              // Tor must read it again
	failed  bool              // its folder could not be written

	folderActions, torActions sentences
}

type sentences []string

func (s *sentences) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

const takeOutForNow = "take it out of torrc for now, as Tor could not run it safely"

// actions lists what the plan does for the service, in order.
func (s *servicePlan) actions() []string {
	actions := []string{}
	if s.store {
		actions = append(actions, s.vaultAction())
	}
	actions = append(append(actions, s.folderActions...), s.torActions...)
	if s.searching() {
		actions = append(actions, s.searchAction())
	}
	return actions
}

func (s *servicePlan) vaultAction() string {
	switch {
	case s.vault.address != nil:
		return "record that it is private"
	case s.origin == fromImport:
		return "import the key in " + s.Import
	}
	return "adopt the key in " + s.dir
}

func (s *servicePlan) searching() bool {
	return s.origin == fromSearch && s.conflict == nil && !s.Absent
}

// planService compares one service with its state. Taken maps addresses to the folders that serve them.
func planService(state *serviceState, taken map[onion.Address]string) *servicePlan {
	s := &servicePlan{serviceState: state}
	if s.Absent {
		s.planAbsence()
		return s
	}
	if s.conflict = s.untouchable(); s.conflict == nil {
		s.address, s.origin, s.conflict = s.identity()
	}
	if s.conflict == nil && s.wasPrivate() && s.Clients == nil && !s.Public {
		s.conflict = errWouldOpen
	}
	if s.conflict == nil && s.address != nil && taken[*s.address] != "" && taken[*s.address] != s.dir {
		s.conflict = fmt.Errorf("the key of %s is in use in %s, and Tor runs a key once; remove one of the two services", s.address, taken[*s.address])
	}
	if s.conflict != nil || s.searching() {
		s.planHold()
	} else {
		s.planPresence()
	}
	return s
}

func (s *servicePlan) searchAction() string {
	if len(s.Prefixes) == 0 {
		return "make a key"
	}
	return fmt.Sprintf("search for a key that starts with %.100s", strings.Join(s.Prefixes, " or "))
}

func (s *servicePlan) actionsAfterSearch() []string {
	found := servicePlan{serviceState: s.serviceState, address: &onion.Address{}} // stands for the key to come
	found.planPresence()
	return slices.Concat(found.folderActions, found.torActions)
}

func (s *servicePlan) knownAddress() *onion.Address {
	if s.folder.Address != nil {
		return s.folder.Address
	}
	return s.vault.address
}

func (s *servicePlan) planAbsence() {
	s.address = s.knownAddress()
	if s.declared != nil {
		s.conflict = fmt.Errorf("it should be absent, but %s declares it outside onionctl's block; delete its lines there", s.declared)
	} else if s.lines != nil || s.live != nil {
		s.reload = true
		s.torActions.add("take it out of Tor; its key stays")
	}
}

func (s *servicePlan) planPresence() {
	s.store = s.origin != fromVault || s.Clients != nil && !s.vault.private
	s.planFolder()
	s.wanted = new(s.render())
	switch {
	case s.lines == nil:
		s.reload, s.sync, s.reprove = true, true, true
		s.torActions.add("add it to torrc")
	case !sameLines(s.lines, s.wanted):
		s.reload = true
		s.torActions.add("rewrite its lines in torrc")
	}
	if s.open = s.Public && s.wasPrivate(); s.open {
		s.reload = true
		s.torActions.add("open it to everyone")
	}
}

// planHold keeps a service as it is while it is in conflict or waits for a key. Its folder is still
// mended and its clients revoked, or the next reload could kill Tor or expose it.
func (s *servicePlan) planHold() {
	if s.address = s.knownAddress(); s.lines == nil {
		return
	}
	untouchable := s.untouchable() != nil
	switch {
	case s.declared != nil || len(s.lines.Ports) == 0:
	case untouchable && !s.safeAsItIs(s.folder):
	case !untouchable && (s.address == nil || s.Clients == nil && s.wasPrivate() && len(s.folder.ValidClients()) == 0):
	default:
		if s.wanted = s.lines; !untouchable {
			s.store = s.Clients != nil && s.vault.address != nil && !s.vault.private
			s.planFolder()
		}
		return
	}
	s.reload = true
	s.torActions.add(takeOutForNow)
}

// safeAsItIs reports whether Tor can load a folder without dying, making a key, or exposing the service.
func (s *serviceState) safeAsItIs(folder servicedir.Folder) bool {
	private := s.Clients != nil || s.wasPrivate()
	return loadable(folder) && (!private || folder.Guarded())
}

func loadable(folder servicedir.Folder) bool {
	return folder.Fatal == nil && (folder.Address != nil || folder.Blocked != nil)
}

// planFolder makes the folder hold the key of s.address, and the wanted clients.
func (s *servicePlan) planFolder() {
	switch s.reprove = !same(s.folder.Address, s.address); {
	case s.folder.Damage != nil:
		s.folderActions.add("put the key back, and set aside what is damaged: %v", s.folder.Damage)
	case s.folder.Address == nil:
		s.folderActions.add("install the key in %s", s.dir)
	case s.reprove:
		s.folderActions.add("replace the retired key of %s", s.folder.Address)
	}
	for _, drift := range s.folder.Drift {
		s.folderActions.add("mend: %s", drift)
	}
	s.planClients()
	s.sync = len(s.folderActions) > 0
	s.reload = s.sync
}

func (s *servicePlan) planClients() {
	held := s.conflict != nil || s.searching()
	if s.Clients == nil && (!held || len(s.folder.Clients) == 0) {
		return
	}
	s.clients = s.folder.ValidClients() // of a service that is held private
	if s.Clients != nil {
		clear(s.clients)
		for _, client := range s.Clients {
			s.clients[client.Name+servicedir.ClientSuffix] = client.Key.String() + "\n"
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.clients)) {
		name := strings.TrimSuffix(file, servicedir.ClientSuffix)
		switch found, exists := s.folder.Clients[file]; {
		case !exists:
			s.folderActions.add("admit the client %s", name)
		case found.Content != s.clients[file] || !found.Sound:
			s.folderActions.add("rewrite the file of the client %s", name)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.folder.Clients)) {
		if _, kept := s.clients[file]; !kept {
			s.folderActions.add("revoke the client %q", strings.TrimSuffix(file, servicedir.ClientSuffix))
		}
	}
}

// shutsOut reports whether the plan refuses someone whom Tor may admit now.
func (s *servicePlan) shutsOut() bool {
	if s.live == nil || s.Clients == nil || s.clients == nil {
		return false
	}
	kept := map[string]bool{}
	for _, content := range s.clients {
		kept[strings.TrimSpace(content)] = true
	}
	admitted := s.folder.ValidClients()
	return len(admitted) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(admitted)), func(content string) bool {
		return !kept[strings.TrimSpace(content)]
	})
}

// render spells the service as torrc does.
func (s *serviceState) render() torconf.Service {
	service := torconf.Service{Dir: s.dir}
	for _, port := range s.Ports {
		target := port.Target.Address
		if port.Target.Network == "unix" {
			target = torconf.UnixSocket(target)
		}
		service.Ports = append(service.Ports, strconv.Itoa(int(port.Virtual))+" "+target)
	}
	for _, option := range s.Options {
		service.Options = append(service.Options, torconf.Option(option))
	}
	return service
}

func sameLines(a, b *torconf.Service) bool { return a != nil && b != nil && a.Equal(*b) }
