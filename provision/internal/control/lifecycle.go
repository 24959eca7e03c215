package control

import (
	"context"
	"fmt"
	"strings"
)

// SignalReload asks Tor to read its configuration again. Tor agrees before it
// has tried, so Watch first and then AwaitReload, which also has Tor's last
// words if it dies before it answers.
func (c *Conn) SignalReload(ctx context.Context) error {
	_, err := c.request(ctx, "SIGNAL", "RELOAD")
	return err
}

// AwaitReload waits, within the timeout, until Tor has come through one more
// reload, whoever asked for it. If Tor exits instead, the error is ErrClosed
// and quotes Tor's reasons. Success does not say what Tor loaded: ask Services.
func (w *Watcher) AwaitReload(ctx context.Context) error {
	ctx, cancel := w.conn.target.withTimeout(ctx)
	defer cancel()
	err := w.await(ctx, func() bool {
		if w.reloads == 0 {
			return false
		}
		w.reloads--
		return true
	})
	if err == nil {
		return nil
	}
	if log := w.Log(); len(log) > 0 {
		err = fmt.Errorf("%w; Tor said:\n  %s", err, strings.Join(log, "\n  "))
	}
	return w.conn.target.errorf("reloading: %w", err)
}
