package torconf

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// Edit is the change of one file.
type Edit struct {
	// Path has its symbolic links followed, so a rename onto it keeps them.
	Path     string
	Old, New []byte
	// Create says that the file does not exist yet.
	Create bool
}

// Patch is what makes a configuration hold a block.
type Patch struct {
	// Edits is empty if all is as wanted. Made in this order, and undone in
	// the reverse, they leave Tor a configuration it can read at every step.
	Edits []Edit
	// After is the configuration once all edits are made.
	After *Config
	// Warnings tell of side effects, such as the loss of a line that someone
	// put in the block. Each starts with its position.
	Warnings []string
}

// Patch computes the edits that make want the one block of the configuration.
// Every byte outside the block stays.
//
// It returns an [*Error] if the block belongs to another owner or a later
// format, if a wanted directory is declared outside it, or if Tor would read
// the result with any service other than it should be.
func (c *Config) Patch(want Block) (*Patch, error) {
	if err := want.check(); err != nil {
		return nil, err
	}
	edits, err := c.edits(want)
	if err != nil {
		return nil, err
	}
	after, err := c.prove(edits, want)
	if err != nil {
		return nil, err
	}
	return &Patch{Edits: c.order(edits), After: after, Warnings: c.sideEffects(after, want)}, nil
}

// edits rewrites the files that must hold a block, and clears all others of one.
func (c *Config) edits(want Block) ([]Edit, error) {
	torrc := c.byPath[c.src.resolve(c.src.Torrc)]
	home, create := torrc, false
	if want.IncludeFile != "" {
		var err error
		if home, create, err = c.includeFile(want.IncludeFile); err != nil {
			return nil, err
		}
	}
	blocks := map[*file][]string{}
	if !want.empty() {
		blocks[home] = enclose(want.Owner, c.render(want))
		if home != torrc && !c.covers(want.IncludeFile) {
			blocks[torrc] = enclose(want.Owner, []string{includeDirective + " " + quote(want.IncludeFile)})
		}
	}
	// The new home comes first, so that services are never absent where that can be helped.
	files := append([]*file{home}, slices.DeleteFunc(slices.Clone(c.files), func(f *file) bool { return f == home })...)
	var edits []Edit
	for _, f := range files {
		if err := c.checkClaims(f, want.Owner); err != nil {
			return nil, err
		}
		if content := c.splice(f, blocks[f]); content != f.content {
			edits = append(edits, Edit{c.src.resolve(f.path), []byte(f.content), []byte(content), create && f == home})
		}
	}
	return edits, nil
}

// includeFile returns our own file, which Tor may not read yet.
func (c *Config) includeFile(name string) (f *file, missing bool, err error) {
	resolved := c.src.resolve(name)
	// Whoever may write in its folder could otherwise choose which file we rewrite.
	if resolved != join(c.src.resolve(path.Dir(name)), path.Base(name)) {
		return nil, false, Position{File: name}.errorf("the include file is a symbolic link; name the file itself")
	}
	if f := c.byPath[resolved]; f != nil {
		return f, false, nil
	}
	f, err = readFile(c.src.FS, name)
	if errors.Is(err, fs.ErrNotExist) {
		return parseFile(name, ""), true, nil
	}
	return f, false, err
}

func (c *Config) checkClaims(f *file, owner string) error {
	for _, claim := range f.claims {
		if claim.version > formatVersion {
			return f.at(claim.line).errorf("a newer onionctl wrote this block, in format %d; upgrade onionctl", claim.version)
		}
		if claim.owner != "" && claim.owner != owner && c.src.resolve(claim.owner) != c.src.resolve(owner) {
			return f.at(claim.line).errorf("this Tor is managed by %s, not by %s; use that configuration or, if it has moved, put the new path in this line; for another Tor, give its instance", claim.owner, owner)
		}
	}
	return nil
}

// with reads the configuration as it is after edits.
func (c *Config) with(edits []Edit) (*Config, error) {
	if len(edits) == 0 {
		return c, nil
	}
	files := map[string][]byte{}
	for _, edit := range edits {
		files[edit.Path] = edit.New
	}
	src := c.src
	src.FS, src.Reclaim = Overlay(src.FS, files), nil
	return Load(src)
}

// order puts first, at each step, an edit that Tor can start from. None may be
// if the block is damaged; then no order makes things worse.
func (c *Config) order(pending []Edit) []Edit {
	var done []Edit
	for len(pending) > 1 {
		next := max(0, slices.IndexFunc(pending, func(edit Edit) bool {
			step, err := c.with(append(slices.Clip(done), edit))
			return err == nil && step.checkSound() == nil
		}))
		done = append(done, pending[next])
		pending = slices.Delete(pending, next, next+1)
	}
	return append(done, pending...)
}
