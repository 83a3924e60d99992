// Command loopproxy is a reverse proxy for the DeepSeek API that cuts looping streams.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"loopproxy/internal/terminal"
)

// Exit codes.
const (
	// exitNegative is a plain "no": scan found loops, the proxy is not healthy, the drain was cut short.
	exitNegative = 1
	exitError    = 2
)

// An exitStatus is an error that chooses the exit code. Its cause is nil if all has been said.
type exitStatus struct {
	code  int
	cause error
}

func (e exitStatus) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func main() {
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(os.Stderr, "loopproxy:", terminal.Harmless(line))
		}
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(status.code)
	}
	os.Exit(exitError)
}
