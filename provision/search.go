package provision

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onionctl/onionctl/internal/durable"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/onion"
	"github.com/onionctl/onionctl/provision/internal/lock"
	"github.com/onionctl/onionctl/provision/internal/vault"
	"github.com/onionctl/onionctl/search"
)

const searchLock = ".search-lock"

func (j *job) searchOptions() search.Options {
	settings := j.cfg.Search
	return search.Options{
		Engine: settings.Engine, Threads: settings.Threads, Devices: settings.Devices, GPUMemory: settings.GPUMemory,
		Workers: settings.Workers, WorkerUser: settings.WorkerUser, Timeout: settings.Timeout,
		Log: j.Log, Progress: j.Progress,
	}
}

func goalsOf(services []*servicePlan) []search.Goal {
	goals := make([]search.Goal, len(services))
	for i, s := range services {
		goals[i] = search.Goal{Patterns: s.Prefixes, Count: 1}
	}
	return goals
}

// search finds all missing keys in one pass, and puts each in the vault the moment it is found.
func (j *job) search(ctx context.Context, p *plan, done *outcome) error {
	wanting := p.searches()
	done.searched = true
	if err := keydir.PrepareParent(filepath.Dir(j.vault.Dir(wanting[0].Name))); err != nil {
		return err
	}
	state, err := durable.MakeDirs(j.cfg.StateDir)
	if err != nil {
		return err
	}
	held, err := lock.Take(ctx, state, searchLock, 0)
	if errors.Is(err, lock.ErrHeld) {
		return exit.With(exit.TryAgain, errors.New("another onionctl is searching for the missing keys, and will install them"))
	} else if err != nil {
		return err
	}
	defer held.Release()
	if saved, err := j.salvage(wanting, done); saved || err != nil {
		return err // the next round installs these, and searches for the rest
	}
	return search.Find(ctx, goalsOf(wanting), j.searchOptions(), func(goal int, key *onion.SecretKey) error {
		s := wanting[goal]
		err := j.vault.Store(s.Name, key, s.Clients != nil)
		if errors.Is(err, vault.ErrOccupied) { // by an import or a restore meanwhile
			return j.vault.StoreRetired(s.Name, key, s.Clients != nil)
		} else if err == nil {
			done.did(s.Name, s.searchAction())
		}
		return err
	})
}

// salvage takes up keys that a killed apply had found, but had not finished saving.
func (j *job) salvage(wanting []*servicePlan, done *outcome) (some bool, err error) {
	for _, s := range wanting {
		saved, err := j.vault.Salvage(s.Name, func(address onion.Address) bool {
			return !s.vault.hasRetired(&address) && s.checkPrefix(address, fromSearch) == nil
		})
		if err != nil {
			return some, fmt.Errorf("%s: %w", s.Name, err)
		}
		if saved {
			j.Log.Info(s.Name + ": taking the key that an interrupted run had found")
			done.did(s.Name, "finish saving its key")
			some = true
		}
	}
	return some, nil
}

func (j *job) estimate(ctx context.Context, p *plan) (*Forecast, error) {
	var wanting []*servicePlan
	for _, s := range p.searches() {
		if len(s.Prefixes) > 0 {
			wanting = append(wanting, s)
		}
	}
	if len(wanting) == 0 {
		return nil, nil
	}
	progress, err := search.Estimate(ctx, goalsOf(wanting), j.searchOptions())
	if err != nil {
		return nil, fmt.Errorf("measuring the search: %w", err)
	}
	return &Forecast{len(wanting), progress.Rate, progress.Median, progress.Likely}, nil
}
