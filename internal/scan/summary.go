package scan

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"loopproxy/internal/scan/session"
	"loopproxy/internal/terminal"
)

// summary ends the report for people.
func (s *scanner) summary(notes []string) string {
	lines := append(s.agentTable(), notes...)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	t := s.totals
	scanned := fmt.Sprintf("Scanned %s in %s of %s.",
		terminal.Count(t.Chars, "character"), terminal.Count(t.Passages, "passage"), terminal.Count(t.Files, "file"))
	if t.Conversations > 0 {
		scanned += fmt.Sprintf(" Followed the steps of %s.", terminal.Count(t.Conversations, "conversation"))
	}
	if t.Skipped > 0 {
		scanned += fmt.Sprintf(" Skipped %s.", terminal.Count(t.Skipped, "other file"))
	}
	return strings.Join(append(append(lines, scanned), t.conclusions()...), "\n")
}

func (t Totals) conclusions() (lines []string) {
	if t.Cuts > 0 {
		lines = append(lines, fmt.Sprintf("Loops wasted %s. loopproxy would have cut %s, leaving %s unwritten.",
			terminal.Count(t.Wasted, "character"), terminal.Count(t.Cuts, "passage"), terminal.Count(t.AfterCuts, "character")))
	}
	if t.Stuck > 0 {
		lines = append(lines, fmt.Sprintf("loopproxy would have nudged or stopped %s.", terminal.Count(t.Stuck, "stuck turn")))
	}
	if t.Empty > 0 {
		lines = append(lines, fmt.Sprintf("loopproxy would have retried %s.", terminal.Count(t.Empty, "empty answer")))
	}
	if t.Faults > 0 {
		return append(lines, fmt.Sprintf("Some input could not be read, and may hold loops: %s.", terminal.Count(t.Faults, "error")))
	}
	if !t.FoundAny() && t.Passages+t.Conversations > 0 {
		lines = append(lines, "No loops found.")
	}
	return lines
}

// agentTable has a row for each agent of which a session was read, and what must be known to read it.
func (s *scanner) agentTable() []string {
	if len(s.tallies) == 0 {
		return nil
	}
	var table strings.Builder
	cells := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(cells, "Agent\tSessions\tResponses\tLoops\tStuck\tEmpty\tOutput lost\tInput lost")
	var forgetful []string
	var all tally
	for _, agent := range session.Agents {
		t := s.tallies[agent]
		if t == nil {
			continue
		}
		all.addSession(*t)
		fmt.Fprint(cells, agent.Name)
		for _, n := range []int{t.sessions, t.Responses, t.Loops, t.Stuck, t.Empty, t.Output, t.Input} {
			fmt.Fprint(cells, "\t", number(n))
		}
		fmt.Fprintln(cells)
		if !agent.KeepsInterrupted {
			forgetful = append(forgetful, agent.Name)
		}
	}
	_ = cells.Flush() // into memory
	lines := []string{table.String()}
	if all.cost != (cost{}) {
		lines = append(lines, "Losses are in tokens. Input includes what the host had cached, which costs less.")
	}
	if all.PastCuts+all.PastStops > 0 {
		lines = append(lines, fmt.Sprintf("loopproxy has already made %s and %s in these sessions.",
			terminal.Count(all.PastCuts, "cut"), terminal.Count(all.PastStops, "stop")))
	}
	if forgetful != nil {
		lines = append(lines, fmt.Sprintf("A loop that you stopped by hand leaves no trace in %s.", english.WordSeries(forgetful, "or")))
	}
	return lines
}
