package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onionctl/onionctl/internal/exit"
	"github.com/onionctl/onionctl/internal/keydir"
	"github.com/onionctl/onionctl/internal/proof"
	"github.com/onionctl/onionctl/onion"
)

func proveCommand(out *output) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prove {NAME | --key DIR | --verify ADDRESS --signature FILE}",
		Short: "Sign a text with a service's key, or check such a proof",
		Long: "Sign the text on standard input with the key of a service or of a key folder, and print the\n" +
			"signature. With --verify, check one from the address alone, and exit 1 if it is bad.",
		Example: "  onionctl prove blog < message > message.sig\n  onionctl prove --verify ADDRESS --signature message.sig < message",
		Args:    needs("at most one service, and give the text on standard input", cobra.MaximumNArgs(1)),
	}
	serviceKeyDir := addServiceKeyFlags(cmd)
	keyDir := cmd.Flags().String("key", "", "sign with the key in this `DIR`")
	address := cmd.Flags().String("verify", "", "check a proof for this `ADDRESS`")
	signature := cmd.Flags().String("signature", "", "read the signature to check from this `FILE`")
	cmd.MarkFlagsRequiredTogether("verify", "signature")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && *keyDir == "" && *address != "":
			return verifyProof(cmd.Context(), out, *address, *signature)
		case len(args) == 0 && *keyDir != "" && *address == "":
			return prove(cmd.Context(), out, *keyDir)
		case len(args) == 1 && *keyDir == "" && *address == "":
			dir, err := serviceKeyDir(args[0])
			if err != nil {
				return err
			}
			return prove(cmd.Context(), out, dir)
		}
		return exit.With(exit.Usage, errors.New("give exactly one of a service's name, --key DIR and --verify ADDRESS"))
	}
	return cmd
}

func prove(ctx context.Context, out *output, dir string) error {
	key, err := keydir.Load(dir)
	if err != nil {
		return err
	}
	defer key.Wipe()
	text, err := readProofText(ctx, out)
	if err != nil {
		return err
	}
	signature, err := key.Prove(text)
	if err != nil {
		return err
	}
	result := struct {
		Address   onion.Address `json:"address"`
		Signature string        `json:"signature"`
	}{key.Address(), proof.Encode(signature)}
	out.log.Info(fmt.Sprintf("signed %d bytes as %s", len(text), result.Address))
	out.result(result, func(w io.Writer) { fmt.Fprintln(w, result.Signature) })
	return nil
}

func verifyProof(ctx context.Context, out *output, addressText, signaturePath string) error {
	address, err := onion.ParseAddress(addressText)
	if err != nil {
		return exit.With(exit.Usage, err)
	}
	file, err := os.Open(signaturePath)
	if err != nil {
		return exit.With(exit.Usage, err)
	}
	defer file.Close()
	result := struct {
		Address onion.Address `json:"address"`
		Valid   bool          `json:"valid"`
	}{Address: address}
	out.result(&result, func(io.Writer) {})
	signature, err := proof.ReadSignature(file)
	if err != nil {
		return fmt.Errorf("%s: %w", signaturePath, err)
	}
	text, err := readProofText(ctx, out)
	if err != nil {
		return err
	}
	if err := proof.Verify(address, text, signature); err != nil {
		return err
	}
	result.Valid = true
	out.result(result, func(w io.Writer) { fmt.Fprintf(w, "good signature by %s\n", address) })
	return nil
}

func readProofText(ctx context.Context, out *output) ([]byte, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		out.log.Info("reading the text from the terminal; end it with Ctrl-D")
	}
	return proof.ReadText(interruptibleStdin(ctx))
}
