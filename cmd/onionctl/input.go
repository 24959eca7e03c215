package main

import (
	"context"
	"io"
	"os"

	"github.com/onionctl/onionctl/internal/exit"
)

// openInput opens a file that the user named; - is standard input.
func openInput(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == "-" {
		return interruptibleStdin(ctx), nil
	}
	file, err := os.Open(path)
	return file, exit.With(exit.Usage, err)
}

// interruptibleStdin lets Ctrl-C end a wait for input: main catches the signal, and a plain read goes on.
func interruptibleStdin(ctx context.Context) io.ReadCloser {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(w, os.Stdin)
		w.CloseWithError(err)
	}()
	return r
}
