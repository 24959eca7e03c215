package torconf

import (
	"errors"
	"slices"
)

// relocate turns the position of an error in a patched file into that of the
// same line on disk, which is the one that the reader can open.
func (c *Config) relocate(err error, edits []Edit) error {
	placed, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	for _, edit := range edits {
		if edit.Path == c.src.resolve(placed.Pos.File) {
			placed.Pos.Line = c.lineBefore(edit, placed.Pos.Line)
		}
	}
	return placed
}

// lineBefore maps a line of edit.New to edit.Old. It gives 0 for a line that the edit adds.
func (c *Config) lineBefore(edit Edit, line int) int {
	old, patched := c.byPath[edit.Path], parseFile(edit.Path, string(edit.New))
	if old == nil {
		old = parseFile(edit.Path, string(edit.Old))
	}
	dropped := c.ourLines(old)
	kept := slices.DeleteFunc(slices.Clone(old.entries), func(e entry) bool { return dropped[e.first] })
	for _, e := range patched.entries {
		if patched.inBlock(e.first) || len(kept) == 0 {
			continue
		}
		if e.first == line {
			return kept[0].first
		}
		kept = kept[1:]
	}
	return 0
}
