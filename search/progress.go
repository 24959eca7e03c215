package search

import (
	"fmt"
	"sync"
	"time"
)

const (
	progressInterval = 250 * time.Millisecond
	rateWindow       = 60 // intervals
	week             = 7 * 24 * time.Hour
	// Workers take a moment to log in and report, and a warning before that would be false.
	workerGrace = 5 * time.Second
)

// Progress is where a search stands. A search has no memory, so the waits count from now.
type Progress struct {
	Rate          float64 // keys a second
	Found, Wanted int
	Median        Wait // until every key is found, half the time
	Likely        Wait // the same, 95 times in 100
	Elapsed       time.Duration
	Done          bool // the last report
}

// String returns the progress as one line.
func (p Progress) String() string {
	line := fmt.Sprintf("%d of %d found, %s", p.Found, p.Wanted, FormatRate(p.Rate))
	if p.Found == p.Wanted {
		return fmt.Sprintf("%s, in %s", line, Wait(p.Elapsed.Seconds()))
	}
	return fmt.Sprintf("%s; wait 50%%: %s, 95%%: %s", line, p.Median, p.Likely)
}

// FormatRate writes keys a second with an SI prefix.
func FormatRate(rate float64) string {
	prefixes := []string{"", "k ", "M ", "G ", "T "}
	for len(prefixes) > 1 && rate >= 1000 {
		rate, prefixes = rate/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %skeys/s", rate, prefixes[0])
}

func forecast(rate float64, found int, needs []odds) Progress {
	p := Progress{Rate: rate, Found: found, Wanted: found}
	for _, need := range needs {
		p.Wanted += need.keys
	}
	p.Median, p.Likely = Wait(triesFor(needs, 0.5)/rate), Wait(triesFor(needs, 0.95)/rate)
	return p
}

// scoreboard says how many keys were tried and found, and what is still needed.
type scoreboard interface {
	standing() (tried uint64, found int, open []odds)
}

// watch reports a search's progress, and warns of a long one. Its stop makes the last report.
func watch(ledger scoreboard, options Options) (stop func()) {
	ended := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() { report(ledger, options, ended) })
	return func() {
		close(ended)
		reporter.Wait()
	}
}

func report(ledger scoreboard, options Options, ended <-chan struct{}) {
	type sample struct {
		at    time.Time
		tried uint64
	}
	began := time.Now()
	samples := []sample{{at: began}}
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	judged := false
	for done := false; !done; {
		select {
		case <-ticker.C:
		case <-ended:
			done = true
		}
		tried, found, needs := ledger.standing()
		now, oldest := time.Now(), samples[0]
		if tried == 0 {
			samples[0].at = now.Add(-progressInterval) // start-up is no part of the rate
			continue
		}
		samples = append(samples[max(0, len(samples)-rateWindow):], sample{now, tried})
		if tried == oldest.tried {
			continue
		}
		p := forecast(float64(tried-oldest.tried)/now.Sub(oldest.at).Seconds(), found, needs)
		p.Elapsed, p.Done = now.Sub(began), done
		if !judged && (len(options.Workers) == 0 || p.Elapsed > workerGrace || done) {
			judged = true
			warnIfLong(p, options)
		}
		if options.Progress != nil {
			options.Progress(p)
		}
	}
}

func warnIfLong(p Progress, options Options) {
	limit, name := options.Timeout, "its timeout of "+options.Timeout.String()
	if limit == 0 {
		limit, name = week, "a week"
	}
	if float64(p.Median) > limit.Seconds() {
		options.logger().Warn(fmt.Sprintf("this search is expected to outlast %s: at %s, half of such searches take more than %s; "+
			"each character less makes it 32 times shorter", name, FormatRate(p.Rate), p.Median))
	}
}
