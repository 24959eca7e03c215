//go:build linux

package main

import (
	"fmt"
	"io"
	"os"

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
		Args:    cobra.ExactArgs(1),
	}
	load := addVaultFlags(cmd)
	identities := addIdentityFlags(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		file := os.Stdin
		if args[0] != "-" {
			if file, err = os.Open(args[0]); err != nil {
				return exit.With(exit.Usage, err)
			}
			defer file.Close()
		}
		with, err := identities()
		if err != nil {
			return exit.With(exit.Usage, err)
		}
		keys, err := provision.Restore(cfg, file, with...)
		printRestored(out, keys)
		return err
	}
	return cmd
}

// addIdentityFlags adds the flags that open a backup.
func addIdentityFlags(cmd *cobra.Command) func() ([]age.Identity, error) {
	files := cmd.Flags().StringArrayP("identity", "i", nil, "decrypt with the age identities in this `FILE`; repeatable")
	passphraseFile := cmd.Flags().String("passphrase-file", "", "decrypt with the passphrase on the first line of this `FILE`")
	cmd.MarkFlagsMutuallyExclusive("identity", "passphrase-file")
	return func() ([]age.Identity, error) {
		if len(*files) > 0 {
			return agekeys.Identities(*files)
		}
		identity, err := agekeys.PassphraseIdentity(cmd.Context(), *passphraseFile)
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
