package agekeys

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"
	"golang.org/x/term"
)

// The age command uses 18, which takes 256 MiB. A hostile file must not ask for much more.
const maxWorkFactor = 20

const publicKeyHeader = "age-encryption.org/v1\n-> X25519 "

// PassphraseRecipient takes the first line of a file or, without one, asks twice on the terminal.
func PassphraseRecipient(ctx context.Context, file string) (age.Recipient, error) {
	phrase, err := passphrase(ctx, file)
	if err != nil {
		return nil, err
	}
	if file == "" {
		if again, err := ask(ctx, "Passphrase again: "); err != nil {
			return nil, err
		} else if again != phrase {
			return nil, errors.New("the two passphrases differ; try again")
		}
	}
	return age.NewScryptRecipient(phrase)
}

// PassphraseIdentity takes the first line of a file or, without one, asks on the terminal.
// It looks at the backup first, so as not to ask for a passphrase that none was made with.
func PassphraseIdentity(ctx context.Context, file string, backup *bufio.Reader) (age.Identity, error) {
	if start, _ := backup.Peek(len(publicKeyHeader)); string(start) == publicKeyHeader { // decrypting reports a failed read
		return nil, errors.New("this backup is encrypted to a public key, not with a passphrase; name the identity's file with -i")
	}
	phrase, err := passphrase(ctx, file)
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(phrase)
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	return identity, nil
}

func passphrase(ctx context.Context, file string) (string, error) {
	if file == "" {
		return ask(ctx, "Passphrase: ")
	}
	text, err := readText(file)
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSuffix(line, "\r"), err
}

// ask uses the terminal itself, since standard input and output may carry the backup.
func ask(ctx context.Context, prompt string) (string, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("there is no terminal to ask for a passphrase on; use --passphrase-file, or an age key")
	}
	defer terminal.Close()
	fd := int(terminal.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(terminal, prompt)
	defer fmt.Fprintln(terminal)
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return string(typed), err
	case <-ctx.Done(): // Ctrl-C ends the context, but not the read
		return "", errors.Join(context.Cause(ctx), term.Restore(fd, state))
	}
}
