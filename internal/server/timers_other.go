//go:build !linux

package server

// RelaxTimers does something only on Linux.
func RelaxTimers() {}
