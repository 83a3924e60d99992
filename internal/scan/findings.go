package scan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"loopproxy/internal/terminal"
)

// The kinds of finding.
const (
	loopCut     = "loop"
	sizeCut     = "size-limit"
	stuckTurn   = "stuck-turn"
	emptyAnswer = "empty-answer"
)

// A finding is a place in a session at which the proxy would have stepped in.
type finding struct {
	Kind string `json:"kind"`
	Line int    `json:"line"`
	ID   string `json:"id"`
	cost

	what    string
	details []string
}

// cost is in tokens that were spent for nothing.
type cost struct {
	Input  int `json:"lost_input_tokens"`
	Output int `json:"lost_output_tokens"`
}

func (c *cost) add(more cost) { c.Input, c.Output = c.Input+more.Input, c.Output+more.Output }

// A tally sums up a session, or all those of an agent.
type tally struct {
	sessions  int
	Responses int `json:"responses"`
	Loops     int `json:"loops"`
	Oversize  int `json:"size_limits"`
	Stuck     int `json:"stuck_turns"`
	Empty     int `json:"empty_answers"`
	cost
	// PastCuts counts our markers, and PastStops our notices.
	PastCuts  int `json:"past_cuts"`
	PastStops int `json:"past_stops"`
}

func (t *tally) addSession(s tally) {
	t.sessions++
	t.Responses, t.Loops, t.Oversize = t.Responses+s.Responses, t.Loops+s.Loops, t.Oversize+s.Oversize
	t.Stuck, t.Empty = t.Stuck+s.Stuck, t.Empty+s.Empty
	t.PastCuts, t.PastStops = t.PastCuts+s.PastCuts, t.PastStops+s.PastStops
	t.add(s.cost)
}

type sessionReport struct {
	Agent string `json:"agent"`
	File  string `json:"file"`
	// Session is empty where the file has but one.
	Session string `json:"session"`
	// Complete is unset if some of it could not be read.
	Complete bool `json:"complete"`
	tally
	Findings []finding `json:"findings"`
}

func (s *sessionReport) found(f finding, details ...string) {
	f.what, f.details = cmp.Or(f.what, strings.ReplaceAll(f.Kind, "-", " ")), details
	s.Findings = append(s.Findings, f)
	s.add(f.cost)
}

func (s *sessionReport) foundCut(r result, id string, lostTokens int) {
	f := finding{Kind: loopCut, Line: r.Line, ID: id, cost: cost{Output: lostTokens}, what: r.what()}
	if r.Rule == "" {
		f.Kind = sizeCut
		s.Oversize++
	} else {
		s.Loops++
	}
	s.found(f, r.details()...)
}

// asText lists only the first few findings if it is to be brief.
func (s *sessionReport) asText(brief bool) string {
	const few = 3
	var counts []string
	for _, c := range []struct {
		n    int
		name string
	}{{s.Loops, "loop"}, {s.Oversize, "size limit"}, {s.Stuck, "stuck turn"}, {s.Empty, "empty answer"}} {
		if c.n > 0 {
			counts = append(counts, terminal.Count(c.n, c.name))
		}
	}
	text := terminal.Harmless(strings.TrimSpace(place(s.File, 0)+" "+s.Session)) +
		fmt.Sprintf("\n  %s: %s; %s output and %s input tokens lost\n", s.Agent, english.WordSeries(counts, "and"), number(s.Output), number(s.Input))
	for i, f := range s.Findings {
		if brief && i == few {
			return text + fmt.Sprintf("  and %s more; scan this file to see all\n", number(len(s.Findings)-few))
		}
		heading := "  " + f.what
		if f.Line > 0 {
			heading = fmt.Sprintf("  line %d: %s", f.Line, f.what)
		}
		text += entry(heading, f.ID, f.details...)
	}
	return text
}
