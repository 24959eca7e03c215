package control

import (
	"context"
	"errors"
	"net/textproto"
	"regexp"
	"strconv"

	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/torconf"
)

// statusUnavailable is Tor's answer when it knows a key but has no value for it.
const statusUnavailable = 551

// Info is what a running Tor says of itself.
type Info struct {
	PID     int
	Version string
	// Torrc and Defaults are the files that Tor was started with. Defaults may be empty or not exist.
	Torrc, Defaults string
	DataDir         string
	User            string // that Tor runs as
	// NetworkDisabled means that services load but are not published.
	NetworkDisabled bool
	// Sandbox means that a reload kills Tor.
	Sandbox bool
	// IgnoresTorrcOnReload is __ReloadTorrcOnSIGHUP 0.
	IgnoresTorrcOnReload bool
}

// Info asks Tor about itself.
func (c *Conn) Info(ctx context.Context) (Info, error) {
	var err error
	ask := func(query func(context.Context, string) (string, error), key string) (value string) {
		if err == nil {
			value, err = query(ctx, key)
		}
		return value
	}
	pid := ask(c.getInfo, "process/pid")
	info := Info{
		Version:              ask(c.getInfo, "version"),
		Torrc:                ask(c.getInfo, "config-file"),
		Defaults:             ask(c.getInfo, "config-defaults-file"),
		User:                 ask(c.getInfo, "process/user"),
		DataDir:              ask(c.getValue, "DataDirectory"),
		NetworkDisabled:      ask(c.getValue, "DisableNetwork") == "1",
		Sandbox:              ask(c.getValue, "Sandbox") == "1",
		IgnoresTorrcOnReload: ask(c.getValue, "__ReloadTorrcOnSIGHUP") == "0",
	}
	if err != nil {
		return Info{}, err
	}
	if info.PID, err = strconv.Atoi(pid); err != nil {
		return Info{}, c.target.errorf("%.80q is no process id", pid)
	}
	return info, nil
}

// Services returns the services that Tor has taken from its configuration, in order.
func (c *Conn) Services(ctx context.Context) ([]torconf.Service, error) {
	options, err := c.getConf(ctx, "HiddenServiceOptions")
	if err != nil {
		return nil, err
	}
	services, err := parseServices(options)
	return services, c.unreadable(err)
}

// SocksListeners returns the open SOCKS ports, as "unix:/path" or "host:port".
func (c *Conn) SocksListeners(ctx context.Context) ([]string, error) {
	text, err := c.getInfo(ctx, "net/listeners/socks")
	if err != nil {
		return nil, err
	}
	listeners, err := parseQuotedList(text)
	return listeners, c.unreadable(err)
}

var progressField = regexp.MustCompile(` PROGRESS=(\d{1,3})\b`)

// Bootstrap returns how far Tor has joined the network, in percent. It stays
// at 100 if the network goes away later.
func (c *Conn) Bootstrap(ctx context.Context) (int, error) {
	text, err := c.getInfo(ctx, "status/bootstrap-phase")
	if err != nil {
		return 0, err
	}
	match := progressField.FindStringSubmatch(text)
	if match == nil {
		return 0, c.target.errorf("no progress in %.80q", text)
	}
	return strconv.Atoi(match[1])
}

// DescriptorBuilt reports whether Tor has built a descriptor for its own
// service at address, which proves that it holds the key but not that it has
// published. Before Tor has bootstrapped, false proves nothing.
func (c *Conn) DescriptorBuilt(ctx context.Context, address onion.Address) (bool, error) {
	descriptor, err := c.getInfo(ctx, "hs/service/desc/id/"+address.ID())
	return descriptor != "", err
}

// getInfo returns "" for a value that Tor does not have.
func (c *Conn) getInfo(ctx context.Context, key string) (string, error) {
	reply, err := c.request(ctx, "GETINFO", key)
	if refusal, ok := errors.AsType[*textproto.Error](err); ok && refusal.Code == statusUnavailable {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	value, err := parseInfo(reply.Data, key)
	return value, c.unreadable(err)
}

func (c *Conn) getConf(ctx context.Context, name string) ([]torconf.Option, error) {
	reply, err := c.request(ctx, "GETCONF", name)
	if err != nil {
		return nil, err
	}
	options, err := parseOptions(reply.DataWithReply())
	return options, c.unreadable(err)
}

// getValue returns "" for an option that is not set.
func (c *Conn) getValue(ctx context.Context, name string) (string, error) {
	options, err := c.getConf(ctx, name)
	if len(options) == 0 {
		return "", err
	}
	return options[0].Value, nil
}

// unreadable says where a parser's error, if any, comes from.
func (c *Conn) unreadable(err error) error {
	if err == nil {
		return nil
	}
	return c.target.errorf("unexpected reply: %w", err)
}
