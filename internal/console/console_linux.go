package console

import (
	"os"

	"github.com/coreos/go-systemd/v22/journal"
)

func isJournal(file *os.File) bool {
	connected, err := journal.StderrIsJournalStream()
	return file == os.Stderr && connected && err == nil
}

func enableEscapes(*os.File) bool { return true }
