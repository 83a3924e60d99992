package scan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/scan/session"
	"loopproxy/internal/tokens"
)

// An audit judges one session of an agent.
type audit struct {
	*scanner
	sessionReport
	writer  *session.Agent
	turn    turn
	prompts []string // the latest last
	prompt  string   // all of them
}

func (s *scanner) newAudit(agent *session.Agent, id string) *audit {
	return &audit{scanner: s, writer: agent, sessionReport: sessionReport{
		Agent: agent.Name, File: s.file, Session: id, Complete: true, Findings: []finding{},
	}}
}

// Message implements session.Sink.
func (a *audit) Message(text string) {
	a.turn.addMessage(text)
	// As in a live request: agents add messages of their own, and a question stands at either end of what was pasted.
	const messages, endBytes = 8, 2 << 10
	if len(text) > 2*endBytes {
		text = text[:endBytes] + "…" + text[len(text)-endBytes:]
	}
	a.prompts = append(a.prompts[max(0, len(a.prompts)+1-messages):], text)
	a.prompt = strings.Join(a.prompts, "\n\n")
}

// Step implements session.Sink.
func (a *audit) Step(step *session.Step) {
	here := turnStep{finding{Line: step.Line, ID: step.Label}, a.agent != nil && a.keys[step.Key]}
	if a.agent != nil && step.Key != "" {
		a.keys[strings.Clone(step.Key)] = true
	}
	if !here.isCopy {
		here.cost = a.judgeResponse(step)
	}
	if step.Abandoned {
		return
	}
	if len(step.Calls) == 0 || a.turn.isFull() {
		a.endTurn()
	}
	if len(step.Calls) > 0 {
		a.turn.addStep(step, here)
	}
}

// judgeResponse returns what the response cost, less any loop in it.
func (a *audit) judgeResponse(step *session.Step) cost {
	a.Responses++
	written, looped, wasCut := 0, 0, false
	for _, p := range step.Passages {
		text := a.withoutOurWords(p.Text)
		var size tokens.Count
		size.Add(text)
		written += size.Tokens()
		r := a.count(passage{id: labelID(step.Label), channel: p.Channel, line: p.Line, text: text, prompt: a.prompt})
		if a.JSON && !a.BySession {
			a.print(asJSON(r))
		}
		if r.cut() {
			lost := size.Tokens() * r.Wasted / max(1, r.Chars)
			looped, wasCut = looped+lost, true
			a.foundCut(r, step.Label, lost)
		}
	}
	spent := cost{step.Tokens.Input, max(0, cmp.Or(step.Tokens.Output, written)-looped)}
	if step.IsEmpty() && !wasCut && a.Settings.EmptyAnswer != guard.Ignore {
		a.totals.Empty++
		a.Empty++
		a.found(finding{Kind: emptyAnswer, Line: step.Line, ID: step.Label, cost: spent}, "it ended with no text and no call")
	}
	return spent
}

func labelID(label string) []byte {
	if label == "" {
		return nil
	}
	return rawjson.Quote(label)
}

// withoutOurWords counts the markers and notices in a text, and removes them: a loop that we cut is not found again.
func (a *audit) withoutOurWords(text []byte) []byte {
	found := marker.Find(text)
	if found == nil {
		return text
	}
	var kept []byte
	done := 0
	for _, words := range found {
		if words.IsMarker {
			a.PastCuts++
		} else if bytes.HasPrefix(text[words.Start:], []byte(marker.Opening+"]")) { // and not an old placeholder
			a.PastStops++
		}
		kept, done = append(kept, text[done:words.Start]...), words.End
	}
	return append(kept, text[done:]...)
}

// Unknown implements session.Sink.
func (a *audit) Unknown(format string) {
	a.Complete = false
	a.unknownFormat(format)
}

// TooLong implements session.Sink.
func (a *audit) TooLong(line int) { a.fault(line, errTooLong) }

func (a *audit) close(readWhole bool) {
	a.endTurn()
	a.Complete = a.Complete && readWhole
	slices.SortStableFunc(a.Findings, func(x, y finding) int { return cmp.Compare(x.Line, y.Line) })
	if a.tallies[a.writer] == nil {
		a.tallies[a.writer] = &tally{}
	}
	a.tallies[a.writer].addSession(a.tally)
	switch {
	case a.JSON && a.BySession:
		a.print(asJSON(a.sessionReport))
	case !a.JSON && len(a.Findings) > 0:
		a.print(a.asText(a.agent != nil))
	}
}
