package provision

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/onionctl/onionctl/internal/durable"
)

const (
	dueFile   = "reload-due"
	dueHeader = "# onionctl v1: Tor has not confirmed the changes to these services\n"
)

// dueRecord is the note that files have changed since Tor last confirmed a reload. Nothing else would
// show, after a crash, that Tor still admits a client whose file is gone.
type dueRecord struct {
	exists   bool
	services map[string]bool // by name
}

func readDue(stateDir string) (dueRecord, error) {
	content, err := os.ReadFile(filepath.Join(stateDir, dueFile))
	if errors.Is(err, fs.ErrNotExist) {
		return dueRecord{}, nil
	}
	due := dueRecord{true, map[string]bool{}}
	for line := range strings.Lines(string(content)) {
		due.services[strings.TrimSuffix(line, "\n")] = true
	}
	return due, err
}

func writeDue(stateDir string, services []string) error {
	dir, err := durable.MakeDirs(stateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	content := dueHeader
	for _, name := range services {
		content += name + "\n"
	}
	if err := durable.Sweep(dir, dueFile); err != nil {
		return err
	}
	return durable.Replace(dir, dueFile, durable.Access{Mode: 0o600}, durable.Bytes([]byte(content)))
}

func clearDue(stateDir string) error {
	dir, err := os.OpenRoot(stateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return durable.Remove(dir, dueFile)
}
