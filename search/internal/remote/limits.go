package remote

import (
	"fmt"
	"time"
)

// An honest worker uses about a twentieth of the rate, and its hits are free.
const (
	burstBytes     = 512 << 10
	bytesPerSecond = 32 << 10
	overhead       = 100 // what a line costs beyond its length
	hitRefund      = 400
)

// allowance bounds what a worker may write to one stream.
type allowance struct {
	began time.Time
	spent int64
}

func newAllowance() allowance { return allowance{began: time.Now()} }

func (a *allowance) spend(bytes int) (within bool) {
	a.spent += int64(bytes + overhead)
	return float64(a.spent) <= burstBytes+bytesPerSecond*time.Since(a.began).Seconds()
}

func (a *allowance) refund() { a.spent -= hitRefund }

const (
	maxKeysPerSecond = 2e13 // some hundreds of the fastest GPUs
	// An honest worker goes without this many hits once in e^40, or 2·10^17, times.
	overdueHits = 40
	// The count of a batch arrives before its hits. Reports, unlike seconds, do not pass in a stall.
	graceReports = 50
)

// claims weighs the keys that a worker says it tried against the hits that it shows for them.
type claims struct {
	keys float64
	owed float64 // hits expected since the last one
	late int     // reports since they passed overdueHits
}

func (c *claims) add(keys uint64, chance float64, age time.Duration) error {
	if c.keys += float64(keys); c.keys > maxKeysPerSecond*(age.Seconds()+1) {
		return fmt.Errorf("claims %.3g keys in %.1f s, which no machine can try", c.keys, age.Seconds())
	}
	if c.owed += float64(keys) * chance; c.owed > overdueHits {
		c.late++
	}
	if c.late > graceReports {
		return fmt.Errorf("claims enough keys for %.0f hits but has shown none; run 'onionctl bench' on that machine", c.owed)
	}
	return nil
}

func (c *claims) prove() { c.owed, c.late = 0, 0 }
