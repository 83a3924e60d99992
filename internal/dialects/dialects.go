// Package dialects lists the dialects, and does what needs all of them.
package dialects

import (
	"path"
	"strings"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
)

// All has the strictest grammar first, so that the first which can read an event is the right one.
var All = []*dialect.Dialect{responses.Dialect, messages.Dialect, chat.Dialect}

// ForPath returns the dialect that a POST to a path may speak, or nil.
func ForPath(urlPath string) *dialect.Dialect {
	for _, d := range All {
		if strings.HasSuffix(path.Clean("/"+urlPath), d.Suffix) {
			return d
		}
	}
	return nil
}
