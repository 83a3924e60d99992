package server

import (
	"syscall"
	"time"
)

// RelaxTimers lets the kernel end this process's sleeps up to a millisecond late. No event waits on a timer, but
// each wakes the runtime's monitor thread, whose naps of 20 µs cost more CPU than guarding does.
//
// Child processes would inherit the setting, so a process that starts an agent must not call it.
func RelaxTimers() {
	// Go refuses this in a build with cgo, which then only uses more CPU.
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0)
}
