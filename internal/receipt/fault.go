package receipt

import (
	"fmt"
	"runtime/debug"
)

// Fault is a panic of ours. Its value may quote a conversation, so only its type is kept.
type Fault struct {
	Where, Type string
	Stack       []byte
}

// Survive runs work that the request can do without, and reports whether it came to its end.
// A panic is added to faults.
func Survive(faults *[]Fault, where string, work func()) (ok bool) {
	defer func() {
		if value := recover(); value != nil {
			*faults = append(*faults, Fault{where, fmt.Sprintf("%T", value), debug.Stack()})
		}
	}()
	work()
	return true
}
