package configfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/size"
	"github.com/onionctl/onionctl/provision/config"
	"github.com/onionctl/onionctl/search"
)

// setting is a key outside services.
type setting struct {
	key      string // dotted
	flag     string // empty for none
	usage    string // of the flag
	fileOnly bool   // never from the environment
	read     func(r *reader, node *yaml.Node, key string)
}

const (
	maxThreads = 4096
	maxDevice  = 1023
)

var (
	instanceForm = regexp.MustCompile(`^[A-Za-z0-9]{1,64}$`)
	unitForm     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9:_.@\\-]{0,200}$`)
	userForm     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}\$?$`)
)

// settings is where a new key goes; the schema and the manual are tested against it.
var settings = []setting{
	{key: "state_dir", flag: "state-dir", usage: "the `DIR` of the key vault and the tickets",
		read: func(r *reader, n *yaml.Node, key string) { r.cfg.StateDir = r.path(n, key) }},
	{key: "validate", flag: "validate", usage: "the wanted `LEVEL`: loaded, published or reachable",
		read: func(r *reader, n *yaml.Node, key string) {
			r.cfg.Validate = config.Level(r.choice(n, key, "loaded", "published", "reachable"))
		}},
	{key: "validate_timeout", flag: "validate-timeout", usage: "wait for that level for this `DURATION`, as in 5m",
		read: (*reader).readValidateTimeout},

	{key: "tor.manager", read: func(r *reader, n *yaml.Node, key string) {
		r.cfg.Tor.Manager = config.Manager(r.choice(n, key, "systemd", "control", "private"))
	}},
	{key: "tor.instance", flag: "instance", usage: "the Tor is Debian's tor@`NAME`",
		read: func(r *reader, n *yaml.Node, key string) {
			r.cfg.Tor.Instance = r.matching(n, key, instanceForm, "it is the NAME of tor@NAME, letters and digits only")
		}},
	{key: "tor.unit", read: (*reader).readUnit},
	{key: "tor.torrc", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.Torrc = r.path(n, key) }},
	{key: "tor.defaults_torrc", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.DefaultsTorrc = r.path(n, key) }},
	{key: "tor.data_dir", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.DataDir = r.path(n, key) }},
	{key: "tor.user", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.User = r.user(n, key) }},
	{key: "tor.control", read: (*reader).readControl},
	{key: "tor.control_password_file", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.ControlPasswordFile = r.path(n, key) }},
	{key: "tor.include_file", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.IncludeFile = r.path(n, key) }},
	{key: "tor.offline", read: func(r *reader, n *yaml.Node, key string) { r.cfg.Tor.Offline = r.boolean(n, key) }},
	{key: "tor.options", fileOnly: true, read: (*reader).readTorOptions},

	{key: "search.engine", flag: "engine", usage: "the `ENGINE`: auto, cpu, cuda (never falls back), or none (workers only)",
		read: func(r *reader, n *yaml.Node, key string) {
			r.cfg.Search.Engine = r.choice(n, key, "auto", "cpu", "cuda", "none")
		}},
	{key: "search.threads", flag: "threads", usage: "run the CPU engine on `N` threads",
		read: func(r *reader, n *yaml.Node, key string) { r.cfg.Search.Threads = r.number(n, key, 0, maxThreads) }},
	{key: "search.devices", flag: "devices", usage: "use the GPUs in this `LIST`, as in 0,2", read: (*reader).readDevices},
	{key: "search.gpu_memory", flag: "gpu-memory", usage: "allocate at most this `SIZE` on each GPU, as in 256MiB",
		read: (*reader).readGPUMemory},
	{key: "search.timeout", flag: "timeout", usage: "give up the search after this `DURATION`, as in 90m, with exit status 75",
		read: func(r *reader, n *yaml.Node, key string) { r.cfg.Search.Timeout, _ = r.duration(n, key) }},
	{key: "search.workers", flag: workerFlag, usage: "search through the worker that this `COMMAND` starts; repeatable",
		fileOnly: true, read: (*reader).readWorkers},
	{key: "search.worker_user", fileOnly: true,
		read: func(r *reader, n *yaml.Node, key string) { r.cfg.Search.WorkerUser = r.user(n, key) }},
}

// place splits the key; the section of a top-level key is "".
func (s setting) place() (section, name string) {
	if section, name, ok := strings.Cut(s.key, "."); ok {
		return section, name
	}
	return "", s.key
}

func keysOf(section string) []string {
	var keys []string
	for _, s := range settings {
		if in, name := s.place(); in == section {
			keys = append(keys, name)
		}
	}
	return keys
}

func (r *reader) user(node *yaml.Node, key string) string {
	return r.matching(node, key, userForm, "it is the name of a user, as in debian-tor")
}

func (r *reader) readValidateTimeout(node *yaml.Node, key string) {
	timeout, ok := r.duration(node, key)
	if r.cfg.ValidateTimeout = timeout; ok && timeout == 0 {
		r.fail(node, "%s must be above zero; to skip the wait, set validate to loaded", key)
	}
}

func (r *reader) readUnit(node *yaml.Node, key string) {
	if unit := r.matching(node, key, unitForm, "it is a systemd service, as in tor.service"); unit != "" {
		r.cfg.Tor.Unit = strings.TrimSuffix(unit, ".service") + ".service"
	}
}

func (r *reader) readControl(node *yaml.Node, key string) {
	if text, ok := r.text(node, key); ok {
		var err error
		if r.cfg.Tor.Control, err = parseEndpoint(text, r.folderOf(node), 0); err != nil {
			r.fail(node, "%s is unix:PATH or ADDRESS:PORT: %v", key, err)
		}
	}
}

// readDevices takes a list, or numbers between commas as a flag has them.
func (r *reader) readDevices(node *yaml.Node, key string) {
	var devices []int
	for _, item := range items(node) {
		text, ok := r.text(item, key)
		if !ok {
			return
		}
		for part := range strings.SplitSeq(text, ",") {
			devices = append(devices, r.number(r.derive(item, part), "a GPU in "+key, 0, maxDevice))
		}
	}
	if devices == nil {
		r.fail(node, "%s is empty; remove it to use every GPU, or set the engine to cpu to use none", key)
	}
	slices.Sort(devices)
	r.cfg.Search.Devices = slices.Compact(devices)
}

func (r *reader) readGPUMemory(node *yaml.Node, key string) {
	if text, ok := r.text(node, key); ok {
		if err := (*size.Bytes)(&r.cfg.Search.GPUMemory).Set(text); err != nil {
			r.fail(node, "%s cannot be %s; %v", key, quote(text), err)
		}
	}
}

func (r *reader) readWorkers(node *yaml.Node, key string) {
	r.cfg.Search.Workers = nil
	if isNull(node) {
		return
	}
	for _, item := range items(node) {
		if command, ok := r.text(item, "a command in "+key); ok {
			if err := (search.Options{Workers: []string{command}}).Check(); err != nil {
				r.fail(item, "this command cannot be split into words; close its quotes, and do not end it with a backslash")
			}
			r.cfg.Search.Workers = append(r.cfg.Search.Workers, command)
		}
	}
	if len(r.cfg.Search.Workers) > 0 {
		r.needTrust(node, "workers")
	}
}
