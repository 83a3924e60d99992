//go:build !linux

package body

func isInMemory(string) bool { return false }
