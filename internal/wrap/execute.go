package wrap

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Exit codes, as shells give them.
const (
	exitCannotRun  = 126
	exitNotFound   = 127
	exitSignalBase = 128
)

// execute runs the command in our process group, so that it owns the terminal as if we were not there.
func execute(command, environ []string) (int, error) {
	signals := make(chan os.Signal, len(relayed))
	for _, sig := range relayed {
		if !signal.Ignored(sig) { // under nohup, the command must inherit the ignoring
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)

	child := exec.Command(command[0], command[1:]...)
	child.Env, child.Stdin, child.Stdout, child.Stderr = environ, os.Stdin, os.Stdout, os.Stderr
	if err := child.Start(); err != nil {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound, err
		}
		return exitCannotRun, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = child.Wait() // its news is in ProcessState
	}()
	for {
		select {
		case sig := <-signals:
			if !reachedChild(sig) {
				_ = child.Process.Signal(sig) // it may have just exited
			}
		case <-exited:
			if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitSignalBase + int(status.Signal()), nil
			}
			return child.ProcessState.ExitCode(), nil
		}
	}
}
