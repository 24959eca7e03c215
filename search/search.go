// Package search finds onion keys whose addresses start with wanted prefixes. It keeps the secret
// bases, and gives engines and workers public points only.
package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/onion"
)

// ErrTimeout is what Find returns when Options.Timeout passes first.
var ErrTimeout = exit.With(exit.TryAgain, errors.New("the search ran out of time"))

// Goal asks for Count keys, each matching one of Patterns. Without patterns, any key will do.
type Goal struct {
	Patterns []string
	Count    int
}

// Find searches for all goals in one pass. It calls save for each key as soon as it is found, one
// call at a time, with the index of its goal, and wipes the key afterwards. Keys that were found
// before the search ended early are saved too.
func Find(ctx context.Context, goals []Goal, options Options, save func(goal int, key *onion.SecretKey) error) error {
	wants, err := compileGoals(goals)
	if err != nil {
		return err
	}
	if err := saveUnconstrained(goals, save); err != nil || len(wants.open) == 0 {
		return err
	}
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Timeout, ErrTimeout)
		defer cancel()
	}
	crew, err := hire(options, false)
	if err != nil {
		return err
	}
	defer crew.close()

	searching, stop := context.WithCancel(ctx)
	defer stop()
	book := newKeyLedger(wants, stop)
	// The watch outlasts the crew, so that its last report follows the last key.
	defer watch(book, options)()
	crewErr := make(chan error, 1)
	go func() {
		defer close(book.found)
		crewErr <- crew.run(searching, book)
	}()

	began := time.Now()
	var saveErr error
	for found := range book.found {
		if err := persist(ctx, found, save, began, options.logger()); err != nil && saveErr == nil {
			saveErr = err
			stop()
		}
	}
	switch err := <-crewErr; {
	case saveErr != nil:
		return saveErr
	case book.done():
		return nil
	case err != nil:
		return err
	}
	return context.Cause(ctx)
}

func saveUnconstrained(goals []Goal, save func(int, *onion.SecretKey) error) error {
	for i, goal := range goals {
		for n := 0; len(goal.Patterns) == 0 && n < goal.Count; n++ {
			key := onion.GenerateKey()
			err := save(i, key)
			key.Wipe()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

const saveRetryInterval = 10 * time.Second

// persist saves a key, and on failure keeps trying for as long as finding another would take.
func persist(ctx context.Context, found foundKey, save func(int, *onion.SecretKey) error, began time.Time, log *slog.Logger) error {
	defer found.key.Wipe()
	giveUp := found.at.Add(found.at.Sub(began))
	for {
		err := save(found.goal, found.key)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("saving the key of %s: %w", found.key.Address(), err)
		if time.Until(giveUp) < saveRetryInterval {
			return err
		}
		log.Error(fmt.Sprintf("%v; the key is held in memory, and tried again until %s", err, giveUp.Format(time.DateTime)))
		select {
		case <-time.After(saveRetryInterval):
		case <-ctx.Done():
			giveUp = time.Now()
		}
	}
}
