package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dirigo/dirigo/internal/atomicfile"
)

// shutdownTimeout is how long an interrupted command has to return before the process exits. A command that is
// blocked on a pipe, or is in a computation without a context, does not return.
const shutdownTimeout = 250 * time.Millisecond

// Main runs the command on the process's arguments and streams, and exits.
func Main() {
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) { // nohup ignores SIGHUP
			signals = append(signals, s)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	statusChannel := make(chan int, 2)
	go func() { statusChannel <- Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr) }()
	go func() {
		<-ctx.Done()
		time.Sleep(shutdownTimeout)
		time.AfterFunc(shutdownTimeout, func() { statusChannel <- statusInterrupted }) // standard error may block too
		fmt.Fprintln(os.Stderr, "dirigo: interrupted")
		statusChannel <- statusInterrupted
	}()
	exitStatus := <-statusChannel
	atomicfile.DiscardTempFiles()
	os.Exit(exitStatus)
}
