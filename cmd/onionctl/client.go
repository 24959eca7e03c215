//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/onionctl/onionctl/internal/clientauth"
	"github.com/onionctl/onionctl/internal/configfile"
	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/onion"
)

// A new private service has no address until apply, which needs a client's key first.
const addressPlaceholder = "ADDRESS"

type newClient struct {
	Name        string `json:"name"`
	Key         string `json:"key"`
	YAML        string `json:"yaml"`
	AuthPrivate string `json:"auth_private,omitempty"`
	File        string `json:"file,omitempty"`
}

func clientCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "client",
		Short: "Make keys for the clients of a private service",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return exit.With(exit.Usage, errors.New("say what to do, as in 'onionctl client new laptop'"))
		},
	}
	cmd.AddCommand(clientNewCommand(out))
	return cmd
}

func clientNewCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new [flags] NAME",
		Short: "Make a client's key pair",
		Long: "Make an X25519 pair, and print the line for the service's clients and the line for the client's\n" +
			"NAME.auth_private file. The second is a secret, of which onionctl keeps no copy. This needs no Tor\n" +
			"and no configuration, so it can run on the client.",
		Example: "  onionctl client new laptop --address \"$address\" -o laptop.auth_private",
		Args:    needs("one client", cobra.ExactArgs(1)),
	}
	addressText := cmd.Flags().String("address", "", "the service's `ADDRESS`; without it, the client's line has a placeholder")
	path := cmd.Flags().StringP("output", "o", "", "write the client's line to this new `FILE` and do not print it")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		id, err := addressPlaceholder, error(nil)
		if *addressText != "" {
			var address onion.Address
			if address, err = onion.ParseAddress(*addressText); err != nil {
				err = errors.New("--address is no onion address, or has a typo; 'onionctl status' shows each service's")
			}
			id = address.ID()
		}
		if err := errors.Join(configfile.CheckName(args[0]), err); err != nil {
			return exit.With(exit.Usage, err)
		}
		public, private, err := clientauth.Generate()
		if err != nil {
			return err
		}
		client := newClient{Name: args[0], Key: public.String(), AuthPrivate: id + ":" + private, File: *path}
		client.YAML = fmt.Sprintf("- {name: %s, key: %q}", client.Name, client.Key)
		if client.File != "" {
			if err := writeNewFile(client.File, []byte(client.AuthPrivate+"\n")); err != nil {
				return err
			}
			client.AuthPrivate = ""
		}
		out.result(client, client.print)
		if id == addressPlaceholder {
			out.log.Info("in the client's line, replace " + addressPlaceholder + " with the address that apply prints, without .onion")
		}
		return nil
	}
	return cmd
}

func (c newClient) print(w io.Writer) {
	fmt.Fprintf(w, "# On the server, under the service's \"clients:\"\n%s\n\n", c.YAML)
	fmt.Fprintf(w, "# On the client, as %s.auth_private in Tor's ClientOnionAuthDir. Keep it secret.\n", c.Name)
	if c.File != "" {
		fmt.Fprintf(w, "# Written to %s\n", c.File)
	} else {
		fmt.Fprintln(w, c.AuthPrivate)
	}
}
