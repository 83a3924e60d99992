package observe

import (
	"cmp"
	"time"

	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

// story is a request as the status page shows it, with the requests that resumed it.
// Anyone may read its exported fields. What needs the token is unexported, so that encoding
// a story cannot publish it.
type story struct {
	// Revision is new with each change, and higher than any before it.
	Revision uint64    `json:"revision"`
	Time     time.Time `json:"time"`
	// Outcome is the latest request's ending, or stillOpen.
	Outcome receipt.Outcome `json:"outcome"`
	// Model is empty if its name needs the token.
	Model    string    `json:"model"`
	Dialect  string    `json:"dialect"`
	Agent    string    `json:"agent"`
	Route    int       `json:"route"`
	Steps    *stuck    `json:"steps,omitempty"`
	Requests []request `json:"requests"`
	// Failure is set if that is how the latest request ended.
	Failure *failure `json:"failure,omitempty"`

	model, conversation string
}

const stillOpen receipt.Outcome = "open"

type stuck struct {
	Action  string `json:"action"`
	Rounds  int    `json:"rounds"`
	Setting string `json:"setting"`
}

type request struct {
	ID       string    `json:"id"`
	Attempts []attempt `json:"attempts"`

	clientID string
}

type attempt struct {
	Remedy       provider.Remedy `json:"remedy"`
	Answered     bool            `json:"answered"`
	PassedOn     bool            `json:"passedOn"`
	OutputTokens int             `json:"outputTokens"`
	Trips        []trip          `json:"trips"`
	Failure      *failure        `json:"failure,omitempty"`
}

type trip struct {
	Fuse     string `json:"fuse"`
	Rule     string `json:"rule"`
	Channel  string `json:"channel"`
	Action   string `json:"action"`
	Position int    `json:"position"`
	Withheld int    `json:"withheld"`
	// Setting is the YAML that would have let it through.
	Setting string `json:"setting"`

	excerpt excerpt
}

// failure has no words, so that the page can find them in the reader's language.
type failure struct {
	// Kind is the receipt's, or "refused." and our reason.
	Kind   string `json:"kind"`
	Status int    `json:"status,omitempty"`
}

// isNotable reports whether a request has anything to tell so far.
func isNotable(r *receipt.Receipt) bool {
	return isModelCall(r) && (hasTrips(r) || r.Resumes != "" || r.Steps.Action != "" || ending(r) == receipt.Failed)
}

func storyOf(r *receipt.Receipt, outcome receipt.Outcome) story {
	s := story{
		Time: r.Began, Outcome: outcome, Model: pageModelName(r.Model), Dialect: r.Dialect, Agent: r.Agent, Route: r.Route,
		Requests: []request{{ID: r.ID, Attempts: []attempt{}, clientID: head(r.ClientID, maxName)}},
		model:    head(r.Model, maxName), conversation: conversationName(r.Conversation),
	}
	if outcome != stillOpen {
		s.Failure = failureOf(r)
	}
	if r.Steps.Action != "" {
		s.Steps = &stuck{r.Steps.Action, r.Steps.Rounds, settingForSteps(r.Steps)}
	}
	for _, a := range r.Attempts {
		s.Requests[0].Attempts = append(s.Requests[0].Attempts, attemptOf(a))
	}
	return s
}

func attemptOf(a receipt.Attempt) attempt {
	shown := attempt{
		Remedy: a.Remedy, Answered: a.Answered, PassedOn: passedOn(a),
		OutputTokens: a.OutputTokens, Trips: []trip{}, Failure: upstreamFailure(a.Failure),
	}
	for _, t := range a.Trips {
		shown.Trips = append(shown.Trips, trip{
			Fuse: t.Fuse, Rule: t.Rule, Channel: t.Channel.String(), Action: t.Action,
			Position: position(t), Withheld: t.Withheld, Setting: settingFor(t), excerpt: excerptOf(t),
		})
	}
	return shown
}

// failureOf is why a finished request failed, or nil.
func failureOf(r *receipt.Receipt) *failure {
	if r.Refused != "" {
		return &failure{Kind: "refused." + r.Refused}
	}
	if f := lastFailure(r); f != nil || r.Outcome != receipt.Failed {
		return upstreamFailure(f)
	}
	return &failure{Kind: other}
}

func upstreamFailure(f *receipt.Failure) *failure {
	if f == nil {
		return nil
	}
	return &failure{Kind: cmp.Or(f.Kind, other), Status: f.Status}
}
