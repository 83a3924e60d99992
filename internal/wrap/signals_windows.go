package wrap

import (
	"os"
	"syscall"
)

// They are caught only so that the proxy outlives the command.
var relayed = []os.Signal{os.Interrupt, syscall.SIGTERM}

// reachedChild is always true: Windows sends a console's events to every process on it.
func reachedChild(os.Signal) bool { return true }
