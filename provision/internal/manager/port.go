package manager

import (
	"context"
	"time"

	"github.com/onionctl/onionctl/provision/internal/control"
)

// portDriver manages a Tor that something else runs, through its control port alone.
type portDriver struct{}

func (portDriver) process(context.Context) (process, error) { return process{}, nil }

func (portDriver) signal(ctx context.Context, conn *control.Conn) error {
	if conn == nil {
		return control.ErrNotListening
	}
	return conn.SignalReload(ctx)
}

func (portDriver) start(context.Context) error             { return ErrCannotStart }
func (portDriver) log(context.Context, time.Time) []string { return nil }
func (portDriver) close()                                  {}
