package receipt

import (
	"encoding/json"

	"loopproxy/internal/provider"
)

// The headers by which a client is told.
const (
	IDHeader       = "X-Loopproxy-Request-Id"
	OutcomeHeader  = "X-Loopproxy-Outcome"
	AttemptsHeader = "X-Loopproxy-Attempts"
)

// Public returns the outcome as a client is told it. An upstream's failure shows by itself.
func (o Outcome) Public() Outcome {
	switch o {
	case Failed:
		return Clean
	case HandedBack, Abandoned:
		return Ended
	default:
		return o
	}
}

// Comment returns the text of the comment that ends a stream which we changed.
func (r *Receipt) Comment() string {
	type attempt struct {
		Remedy       provider.Remedy `json:"remedy,omitzero"`
		Fuse         string          `json:"fuse,omitzero"`
		Rule         string          `json:"rule,omitzero"`
		Status       int             `json:"status,omitzero"`
		OutputTokens int             `json:"output_tokens"`
	}
	attempts := make([]attempt, len(r.Attempts))
	for i, a := range r.Attempts {
		attempts[i] = attempt{Remedy: a.Remedy, OutputTokens: a.OutputTokens}
		for _, trip := range a.Trips {
			attempts[i].Fuse, attempts[i].Rule = trip.Fuse, trip.Rule
		}
		if a.Failure != nil {
			attempts[i].Status = a.Failure.Status
		}
	}
	text, _ := json.Marshal(struct { //nolint:errchkjson // strings and numbers always encode
		ID       string    `json:"id"`
		Outcome  Outcome   `json:"outcome"`
		Attempts []attempt `json:"attempts"`
	}{r.ID, r.Outcome.Public(), attempts})
	return "loopproxy " + string(text)
}
