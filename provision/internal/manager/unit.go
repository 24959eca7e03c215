package manager

import (
	"context"
	"time"

	"github.com/onionctl/onionctl/provision/internal/control"
	"github.com/onionctl/onionctl/systemd"
)

// unitDriver manages a Tor through its systemd unit.
type unitDriver struct {
	conn *systemd.Conn
	unit string
}

func newUnitDriver(unit string) (driver, error) {
	conn, err := systemd.Connect()
	return unitDriver{conn, unit}, err
}

func (d unitDriver) process(ctx context.Context) (process, error) {
	unit, err := d.conn.Unit(ctx, d.unit)
	if err != nil || unit.MainPID == 0 || unit.State == "deactivating" {
		return process{}, err
	}
	return process{unit.MainPID, unit.Restarts}, nil
}

func (d unitDriver) signal(ctx context.Context, _ *control.Conn) error {
	return d.conn.Reload(ctx, d.unit)
}

func (d unitDriver) start(ctx context.Context) error { return d.conn.Restart(ctx, d.unit) }

func (d unitDriver) log(ctx context.Context, since time.Time) []string {
	return systemd.Journal(ctx, d.unit, since)
}

func (d unitDriver) close() { d.conn.Close() }
