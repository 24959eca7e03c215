package configfile

import (
	"regexp"
	"strconv"

	"github.com/onionctl/onionctl/internal/size"
	"github.com/onionctl/onionctl/provision/config"
)

type object = map[string]any

// Describe returns a Config for JSON, in the keys and spellings of the file, so that Load reads
// it back. What is unset is left out, and passwords in tor.options are hidden.
func Describe(cfg *config.Config) map[string]any {
	services := []object{}
	for _, service := range cfg.Services {
		services = append(services, describeService(service))
	}
	return object{
		"version":          1,
		"state_dir":        cfg.StateDir,
		"tor":              describeTor(cfg.Tor),
		"search":           describeSearch(cfg.Search),
		"validate":         cfg.Validate,
		"validate_timeout": cfg.ValidateTimeout.String(),
		"services":         services,
	}
}

func put[T comparable](o object, key string, value T) {
	if value != *new(T) {
		o[key] = value
	}
}

func putList[T, Shown any](o object, key string, list []T, show func(T) Shown) {
	var shown []Shown
	for _, member := range list {
		shown = append(shown, show(member))
	}
	if shown != nil {
		o[key] = shown
	}
}

func asIs[T any](value T) T { return value }

var secretOption = regexp.MustCompile(`(?i)ProxyP|ProxyA`) // as Tor takes Socks5ProxyPassword and the Authenticators, cut short too

func describeTor(tor config.Tor) object {
	o := object{}
	put(o, "manager", tor.Manager)
	put(o, "instance", tor.Instance)
	put(o, "unit", tor.Unit)
	put(o, "torrc", tor.Torrc)
	put(o, "defaults_torrc", tor.DefaultsTorrc)
	put(o, "data_dir", tor.DataDir)
	put(o, "user", tor.User)
	put(o, "control", tor.Control.String())
	put(o, "control_password_file", tor.ControlPasswordFile)
	put(o, "include_file", tor.IncludeFile)
	put(o, "offline", tor.Offline)
	putList(o, "options", tor.Options, func(option config.Option) string {
		if secretOption.MatchString(option.Name) {
			return option.Name + " (hidden)"
		}
		return option.Name + " " + option.Value
	})
	return o
}

func describeSearch(search config.Search) object {
	o := object{"engine": search.Engine}
	put(o, "threads", search.Threads)
	putList(o, "devices", search.Devices, asIs)
	put(o, "gpu_memory", size.Bytes(search.GPUMemory).String())
	if search.Timeout > 0 {
		o["timeout"] = search.Timeout.String()
	}
	putList(o, "workers", search.Workers, asIs)
	put(o, "worker_user", search.WorkerUser)
	return o
}

func describeService(service config.Service) object {
	o := object{"name": service.Name, "state": "present"}
	if service.Absent {
		o["state"] = "absent"
	}
	put(o, "dir", service.Dir)
	put(o, "import", service.Import)
	putList(o, "prefix", service.Prefixes, asIs)
	putList(o, "ports", service.Ports, func(port config.Port) string {
		return strconv.Itoa(int(port.Virtual)) + ":" + port.Target.String()
	})
	putList(o, "clients", service.Clients, func(client config.Client) object {
		return object{"name": client.Name, "key": client.Key.String()}
	})
	if service.Public {
		o["clients"] = "none"
	}
	if service.Options != nil {
		options := object{}
		for _, option := range service.Options {
			options[option.Name] = option.Value
		}
		o["options"] = options
	}
	return o
}
