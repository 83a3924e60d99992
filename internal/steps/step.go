package steps

import (
	"bytes"
	"cmp"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// step is what is remembered of a span. Steps are shared and never change.
type step struct {
	// actions is empty for an answer, which ends the turn.
	actions []action
	// message identifies what came in the user's name after the results, or is 0.
	message uint64
	// asText is set if the action was written as text. Its result cannot be told from the user's words.
	asText bool
}

// action is a call with its result.
type action struct {
	// keys has what an earlier action must share with this one for each likeness, or 0 if none can.
	keys          [likenesses]uint64
	waits, failed bool
}

// likeness is a way in which an action repeats an earlier one, the closest first.
type likeness int

const (
	// same is the same call with the same result, apart from labels and clocks.
	same likeness = iota
	// counted is a call that differs in numbers, with a result that at most echoes them. Batch work looks like this too.
	counted
	// refused is another call to the same tool, which fails in the same words.
	refused
	// drifting is the same call with a result that differs in numbers, as when a job is watched.
	drifting
	likenesses
)

// exchange is a value of a call or a result, with the id that pairs them.
type exchange struct {
	id          uint32
	name, value rawjson.Value
}

func readStep(s span) *step {
	if !s.hasCall {
		return readTextStep(s.items)
	}
	var calls, results []exchange
	read := &step{}
	for _, item := range s.items {
		for _, c := range item.Calls {
			calls = append(calls, exchange{c.ID, item.Raw.At(c.Name), item.Raw.At(c.Arguments)})
		}
		for _, r := range item.Results {
			results = append(results, exchange{id: r.ID, value: item.Raw.At(r.Span)})
		}
		if item.Role == dialect.User {
			read.message = addMessage(read.message, item)
		}
	}
	// Parallel calls may finish in any order, and some hosts give them all one id.
	byID := func(a, b exchange) int { return cmp.Compare(a.id, b.id) }
	slices.SortStableFunc(calls, byID)
	slices.SortStableFunc(results, byID)
	results = append(results, make([]exchange, max(0, len(calls)-len(results)))...)
	read.actions = make([]action, len(calls))
	for i, c := range calls {
		read.actions[i] = newAction(readCall(c.name, c.value), results[i].value)
	}
	return read
}

func newAction(c call, content rawjson.Value) action {
	r := readResult(content, c.numbers)
	a := action{waits: c.waits || r.pending && !c.plans, failed: r.failed}
	a.keys[same] = mix(c.exact, r.exact)
	a.keys[counted] = mix(c.shape+uint64(counted), r.unechoed)
	a.keys[drifting] = mix(c.exact+uint64(drifting), r.shape)
	if r.failed {
		a.keys[refused] = mix(c.tool+uint64(refused), r.exact)
	}
	if c.idle { // no batch work is done by counting aloud
		a.keys[same] = mix(c.shape, r.shape)
	}
	return a
}

// readTextStep reads the step of an agent that has its model write actions as text, and gives the results as the user.
func readTextStep(items []dialect.Item) *step {
	written := writtenAction(textOf(items, dialect.Assistant))
	if written == nil {
		return &step{}
	}
	heard := textOf(items, dialect.User)
	if heard == nil {
		return &step{}
	}
	attachments := attachmentsOf(items[len(items)-1].Raw.Get("content"))
	r := resultOf(heard, nil)
	a := action{waits: r.pending || commandWaits(written), failed: r.failed}
	a.keys[same] = mix(hash(written), r.exact+attachments)
	return &step{actions: []action{a}, asText: true}
}

// writtenAction returns a message from where its action begins, since the thought before it varies.
func writtenAction(said []byte) []byte {
	at := 0
	for line := range bytes.Lines(said) {
		if hasPrefix(line, "```", "<", "{", "Action:") && !hasPrefix(line, "<think") {
			return said[at:]
		}
		at += len(line)
	}
	return nil
}

func textOf(items []dialect.Item, role dialect.Role) (text []byte) {
	for _, item := range items {
		for _, part := range item.Parts {
			if item.Role == role && part.Channel == dialect.Text {
				text = item.Raw.At(part.Span).AppendText(text)
			}
		}
	}
	return text
}
