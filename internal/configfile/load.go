// Package configfile reads onionctl's YAML, the environment and the flags into a checked Config.
//
// It walks the YAML tree itself: decoding into Go values would turn the prefix 2e5 into a number,
// wrap a port around, and lose the lines that errors name.
package configfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision/config"
)

const (
	maxFileSize = 4 << 20

	defaultValidateTimeout = 5 * time.Minute
)

var topKeys = append([]string{"version", "services", "tor", "search"}, keysOf("")...)

// ErrMissing is in the error of Load for a file that is not there.
var ErrMissing = errors.New("does not exist")

// Load reads the file at path, and lays the environment and then the flags of AddFlags over it;
// flags may be nil. Its error lists every fault, and carries exit.Usage.
func Load(path string, flags *pflag.FlagSet) (*config.Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	path = source(path, flags)
	content, info, err := readFile(path)
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	r := newReader(path, absolute)
	r.distrust = whyRootDistrusts(info)
	cfg, err := r.read(content, flags)
	return cfg, exit.With(exit.Usage, err)
}

// Defaults is Load for a host without a configuration: only the environment and the flags count.
func Defaults(flags *pflag.FlagSet) (*config.Config, error) {
	cfg, err := newReader("the default configuration", "").read([]byte("services: []"), flags)
	return cfg, exit.With(exit.Usage, err)
}

func readFile(path string) ([]byte, fs.FileInfo, error) {
	file, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("%s %w; write it, or name another configuration with -c", path, ErrMissing)
	case errors.Is(err, fs.ErrPermission):
		return nil, nil, fmt.Errorf("%w; run onionctl as a user who may read it", err)
	case err != nil:
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return content, info, err
}

// reader fills a Config from one file, and gathers the faults on the way.
type reader struct {
	faults
	cfg      *config.Config
	distrust string                // why the file may not name commands, if so
	given    map[string]*yaml.Node // the flat settings in force, by dotted key
}

func newReader(name, absolute string) *reader {
	return &reader{
		faults: faults{file: name, outside: map[*yaml.Node]string{}, seen: map[fault]bool{}},
		given:  map[string]*yaml.Node{},
		cfg: &config.Config{
			Path:            absolute,
			Search:          config.Search{Engine: "auto"},
			Validate:        config.Published,
			ValidateTimeout: defaultValidateTimeout,
		},
	}
}

func (r *reader) read(content []byte, flags *pflag.FlagSet) (*config.Config, error) {
	root := r.document(content)
	if root == nil {
		return nil, r.err()
	}
	if hasControl(r.cfg.Path) {
		r.at(0, "the path of this file holds a control character, and would reach torrc; rename it")
	}
	top := r.fields(root, "the file", topKeys)
	if node := top["version"]; node != nil {
		if version, ok := r.text(node, "version"); ok && version != "1" {
			r.fail(node, "version %s is unknown: this onionctl reads version 1", quote(version))
		}
	}
	sections := map[string]map[string]*yaml.Node{
		"":       top,
		"tor":    r.fields(top["tor"], "tor", keysOf("tor")),
		"search": r.fields(top["search"], "search", keysOf("search")),
	}
	if err := r.readSettings(sections, flags); err != nil {
		return nil, err
	}
	r.checkTor()
	r.checkSearch()
	if r.given["state_dir"] == nil {
		var err error
		if r.cfg.StateDir, err = defaultStateDir(r.cfg.Tor, os.Geteuid()); err != nil {
			r.at(0, err.Error())
		}
	}
	r.readServices(root, top["services"])
	if err := r.err(); err != nil {
		return nil, err
	}
	return r.cfg, nil
}
