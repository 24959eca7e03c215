package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignalled returns a context that ends when the program is told to stop, so that a command
// can finish its step or roll it back.
func untilSignalled() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // subscribing would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// Only a second Ctrl-C kills: a closing terminal sends SIGHUP twice without meaning more by it.
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt) })
	return ctx, stop
}

// surviveClosedPipes makes a write to a closed pipe fail in place of killing the program.
// Unlike signal.Ignore, it is not passed on to the programs that this one starts.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
