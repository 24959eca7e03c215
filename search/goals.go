package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/pattern"
	"github.com/onionctl/onionctl/onion"
)

// wishList is the goals that need a search. It is not safe for concurrent use.
type wishList struct {
	all   *pattern.Set // of every goal, met or not
	open  []*wish      // hardest first
	union *pattern.Set // of the open goals; nil when it must be rebuilt
}

type wish struct {
	goal int
	set  *pattern.Set
	left int
}

func compileGoals(goals []Goal) (*wishList, error) {
	list := &wishList{}
	for i, goal := range goals {
		if goal.Count < 1 {
			return nil, exit.With(exit.Usage, fmt.Errorf("the number of keys must be at least 1, not %d", goal.Count))
		}
		if len(goal.Patterns) == 0 {
			continue
		}
		set, err := pattern.Compile(goal.Patterns...)
		if err != nil {
			return nil, exit.With(exit.Usage, err)
		}
		list.open = append(list.open, &wish{i, set, goal.Count})
	}
	if len(list.open) == 0 {
		return list, nil
	}
	slices.SortStableFunc(list.open, func(a, b *wish) int {
		return cmp.Or(cmp.Compare(a.set.Chance(), b.set.Chance()), slices.Compare(a.set.Texts(), b.set.Texts()))
	})
	var err error
	list.all, err = list.join()
	list.union = list.all
	return list, exit.With(exit.Usage, err)
}

func (l *wishList) join() (*pattern.Set, error) {
	if len(l.open) == 1 {
		return l.open[0].set, nil
	}
	var texts []string
	for _, w := range l.open {
		texts = append(texts, w.set.Texts()...)
	}
	return pattern.Compile(texts...)
}

// wanted returns the patterns of the open goals.
func (l *wishList) wanted() *pattern.Set {
	if l.union == nil {
		var err error
		// Dropping a short prefix uncovers the longer ones behind it, which can pass a limit.
		// With no goal left there is nothing to join. A wider set only costs idle hits.
		if l.union, err = l.join(); err != nil {
			l.union = l.all
		}
	}
	return l.union
}

// hardestFitting returns the open goal that an address should count towards, or nil.
func (l *wishList) hardestFitting(address onion.Address) *wish {
	for _, w := range l.open {
		if w.set.Match((*[32]byte)(&address)) {
			return w
		}
	}
	return nil
}

func (l *wishList) grant(w *wish) {
	if w.left--; w.left == 0 {
		l.open = slices.DeleteFunc(l.open, func(other *wish) bool { return other == w })
		l.union = nil
	}
}

// odds groups the open goals for the estimate of the wait: goals with the same patterns share their hits.
func (l *wishList) odds() (groups []odds) {
	var previous *pattern.Set
	for _, w := range l.open {
		if previous != nil && slices.Equal(previous.Texts(), w.set.Texts()) {
			groups[len(groups)-1].keys += w.left
			continue
		}
		previous = w.set
		groups = append(groups, odds{w.set.Chance(), w.left})
	}
	return groups
}
