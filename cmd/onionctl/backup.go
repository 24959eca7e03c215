//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onionctl/onionctl/internal/agekeys"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision"
)

func backupCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup [flags]",
		Short: "Write every key of the vault to one encrypted file",
		Long: "Write the vault's keys, retired ones included, as one age file. 'onionctl restore' reads it,\n" +
			"and so does 'age -d | tar x'.",
		Example: "  onionctl backup -R recipients.txt -o onions.age\n  onionctl backup --passphrase -o onions.age",
		Args:    noArguments,
	}
	load := addVaultFlags(cmd)
	path := cmd.Flags().StringP("output", "o", "-", "write to this new `FILE`; - is standard output")
	recipients := addRecipientFlags(cmd)

	cmd.RunE = func(*cobra.Command, []string) error {
		if *path == "-" && (out.json || term.IsTerminal(int(out.stdout.Fd()))) {
			return exit.With(exit.Usage, errors.New("a backup is binary; name a file for it with -o"))
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		to, err := recipients()
		if err != nil {
			return exit.With(exit.Usage, err)
		}
		archive, incomplete := provision.Backup(cfg, to...)
		if archive == nil {
			return incomplete
		}
		for _, warning := range archive.Warnings {
			out.log.Warn(warning)
		}
		if *path == "-" {
			_, err := out.Write(archive.Encrypted)
			return errors.Join(err, incomplete)
		}
		if err := writeNewFile(*path, archive.Encrypted); err != nil {
			return err
		}
		out.result(archive, func(w io.Writer) {
			for _, key := range archive.Keys {
				fmt.Fprintf(w, "saved %s\n", describeArchived(key))
			}
		})
		return incomplete
	}
	return cmd
}

// addRecipientFlags adds the flags that say who can open a backup.
func addRecipientFlags(cmd *cobra.Command) func() ([]age.Recipient, error) {
	flags := cmd.Flags()
	keys := flags.StringArrayP("recipient", "r", nil, "encrypt to this age public `KEY`; repeatable")
	files := flags.StringArrayP("recipients-file", "R", nil, "encrypt to the public keys in this `FILE`; repeatable")
	ask := flags.BoolP("passphrase", "p", false, "ask for a passphrase, and encrypt with that")
	passphraseFile := flags.String("passphrase-file", "", "encrypt with the passphrase on the first line of this `FILE`")
	return func() ([]age.Recipient, error) {
		byKey, byPassphrase := len(*keys)+len(*files) > 0, *ask || *passphraseFile != ""
		if byKey == byPassphrase {
			return nil, errors.New("give either public keys (-r, -R) or a passphrase (-p, --passphrase-file)")
		}
		if byKey {
			return agekeys.Recipients(*keys, *files)
		}
		recipient, err := agekeys.PassphraseRecipient(cmd.Context(), *passphraseFile)
		return []age.Recipient{recipient}, err
	}
}

func describeArchived(key provision.ArchivedKey) string {
	text := fmt.Sprintf("%s %s", key.Address, key.Name)
	if key.Private {
		text += ", private"
	}
	if key.Retired {
		text += ", retired"
	}
	return text
}
