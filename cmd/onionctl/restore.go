//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/agekeys"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/provision"
)

func restoreCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [flags] FILE",
		Short: "Add the keys of a backup to the vault",
		Long: "Add the keys of a backup to the vault, overwriting nothing; the next apply installs them.\n" +
			"Without -i or --passphrase-file it asks for the passphrase. FILE may be - for standard input.",
		Example: "  onionctl restore -i identity.txt onions.age && onionctl apply",
		Args:    needs("one backup file", cobra.ExactArgs(1)),
	}
	load := addVaultFlags(cmd)
	identities := addIdentityFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		file, err := openInput(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		backup := bufio.NewReader(file)
		with, err := identities(backup)
		if err != nil {
			return exit.With(exit.Usage, err)
		}
		keys, err := provision.Restore(cfg, backup, with...)
		printRestored(out, keys)
		return err
	}
	return cmd
}

// addIdentityFlags adds the flags that open a backup.
func addIdentityFlags(cmd *cobra.Command) func(backup *bufio.Reader) ([]age.Identity, error) {
	files := cmd.Flags().StringArrayP("identity", "i", nil, "decrypt with the age identities in this `FILE`; repeatable")
	passphraseFile := cmd.Flags().String("passphrase-file", "", "decrypt with the passphrase on the first line of this `FILE`")
	cmd.MarkFlagsMutuallyExclusive("identity", "passphrase-file")
	return func(backup *bufio.Reader) ([]age.Identity, error) {
		if len(*files) > 0 {
			return agekeys.Identities(*files)
		}
		identity, err := agekeys.PassphraseIdentity(cmd.Context(), *passphraseFile, backup)
		return []age.Identity{identity}, err
	}
}

func printRestored(out *output, keys []provision.ArchivedKey) {
	result := struct {
		Changed bool                    `json:"changed"`
		Keys    []provision.ArchivedKey `json:"keys"`
	}{Keys: append([]provision.ArchivedKey{}, keys...)}
	for _, key := range keys {
		result.Changed = result.Changed || key.Changed
	}
	out.result(result, func(w io.Writer) {
		for _, key := range keys {
			verb := "present "
			if key.Changed {
				verb = "restored"
			}
			fmt.Fprintf(w, "%s %s\n", verb, describeArchived(key))
		}
	})
	if result.Changed {
		out.log.Info("run 'onionctl apply' to install the restored keys")
	}
}
