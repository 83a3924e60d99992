//go:build unix

package wrap

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var relayed = []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}

// reachedChild reports whether the signal is a key press, which a terminal sends to its whole foreground group.
// Passing it on would make one Ctrl-C two, which most agents take as an order to quit.
func reachedChild(sig os.Signal) bool {
	if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return false
	}
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
