package systemd

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Unit is the state of a service unit at one moment.
type Unit struct {
	Name     string
	Exists   bool
	State    string // as "systemctl is-active" prints it
	MainPID  int
	Restarts int      // automatic ones
	Command  []string // of ExecStart
	Notifies bool     // its start lasts until the service says that it is ready
	User     string
	AppArmor string // the profile's name

	mounts []mount
}

// Unit reads a service unit's properties.
func (c *Conn) Unit(ctx context.Context, name string) (Unit, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	all, err := c.bus.GetAllPropertiesContext(ctx, name)
	if err != nil {
		return Unit{}, fmt.Errorf("asking systemd about %s: %w", name, err)
	}
	return unitOf(name, all), nil
}

type properties map[string]any

// property returns the zero value for what an older systemd does not have.
func property[T any](all properties, name string) T {
	value, _ := all[name].(T)
	return value
}

func unitOf(name string, all properties) Unit {
	unit := Unit{
		Name:     name,
		Exists:   property[string](all, "LoadState") == "loaded",
		State:    property[string](all, "ActiveState"),
		MainPID:  int(property[uint32](all, "MainPID")),
		Restarts: int(property[uint32](all, "NRestarts")),
		Notifies: strings.HasPrefix(property[string](all, "Type"), "notify"),
		User:     property[string](all, "User"),
		mounts:   mountsOf(all),
	}
	if commands := property[[][]any](all, "ExecStart"); len(commands) > 0 && len(commands[0]) > 1 {
		unit.Command, _ = commands[0][1].([]string)
	}
	if profile := property[[]any](all, "AppArmorProfile"); len(profile) == 2 {
		unit.AppArmor, _ = profile[1].(string)
	}
	return unit
}

// Journal returns what a unit has logged since a moment, or nothing where that cannot be read.
func Journal(ctx context.Context, unit string, since time.Time) []string {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	from := fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000)
	text, _ := exec.CommandContext(ctx, "journalctl", "--quiet", "--output=cat", "--lines=200", "--unit="+unit, from).Output()
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
