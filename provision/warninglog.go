package provision

import (
	"context"
	"log/slog"
	"slices"
	"sync"
)

// warningLog is the caller's log, but keeps the warnings for the report, the search's among them.
// It passes each on once, however often the host is observed.
type warningLog struct {
	slog.Handler

	mutex sync.Mutex
	said  []string
}

func (l *warningLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level == slog.LevelWarn || l.Handler.Enabled(ctx, level)
}

func (l *warningLog) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == slog.LevelWarn && !l.keep(record.Message) || !l.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return l.Handler.Handle(ctx, record)
}

func (l *warningLog) keep(warning string) (isNew bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if isNew = !slices.Contains(l.said, warning); isNew {
		l.said = append(l.said, warning)
	}
	return isNew
}

// addTo completes a report, which may be nil.
func (l *warningLog) addTo(report *Report) *Report {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if report != nil {
		report.Warnings = append([]string{}, l.said...)
	}
	return report
}
