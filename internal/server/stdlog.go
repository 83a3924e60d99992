package server

import (
	"log"
	"regexp"
	"strings"

	"go.uber.org/zap"
)

// quotation matches the end of a message in which net/http shows a panic's value or a peer's bytes.
var quotation = regexp.MustCompile(`(?s)(panic serving|").*`)

// redirectStandardLog brings net/http's own messages into our log, and so off the screen of a wrapped command.
func redirectStandardLog(to *zap.Logger) {
	log.SetFlags(0)
	log.SetOutput(standardLog{to})
}

type standardLog struct{ log *zap.Logger }

func (s standardLog) Write(message []byte) (int, error) {
	s.log.Warn(strings.TrimSpace(quotation.ReplaceAllString(string(message), "${1}…")))
	return len(message), nil
}
