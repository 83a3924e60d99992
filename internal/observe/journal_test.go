package observe

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopproxy/internal/receipt"
)

func outcomesListed(o *Observer) map[receipt.Outcome]int {
	listed := map[receipt.Outcome]int{}
	for _, s := range o.journal.read() {
		listed[s.Outcome]++
	}
	return listed
}

func TestInterleavedRequestsAreOneStoryEach(t *testing.T) {
	o := New(Options{})
	requests := []receipt.Receipt{hopeless(), hopeless(), hopeless()}
	for n := 1; n <= 4; n++ {
		for _, r := range requests {
			r.Outcome, r.Attempts = "", r.Attempts[:n]
			o.AttemptEnded(&r)
		}
	}
	if listed := outcomesListed(o); listed[stillOpen] != 3 {
		t.Errorf("before their ends: %v", listed)
	}
	for _, r := range requests {
		o.Done(&r)
	}
	for i, s := range o.journal.read() {
		if s.Outcome != receipt.Ended || s.Requests[0].ID != requests[i].ID || len(s.Requests[0].Attempts) != 4 {
			t.Errorf("story %d is %+v", i, s)
		}
	}
}

func TestNoKindOfStoryPushesAnotherOut(t *testing.T) {
	o := New(Options{})
	o.play(hopeless(), stuckStep(stepsStopped, 50))
	for range 200 {
		o.play(recovered(), rejected(502), healthy())
	}
	if got := outcomesListed(o); len(got) != 3 || got[receipt.Ended] != 2 || got[receipt.Recovered] != storiesPerOutcome || got[receipt.Failed] != storiesPerOutcome {
		t.Errorf("listed %v", got)
	}
}

func TestAResumedRequestJoinsItsStoryWhicheverEndsFirst(t *testing.T) {
	for _, late := range []bool{false, true} {
		o := New(Options{})
		first, second := handedBackAndResumed()
		if o.start(first); !late {
			o.Done(&first)
		}
		if o.play(second); late {
			o.Done(&first)
		}
		stories := o.journal.read()
		if len(stories) != 1 || stories[0].Outcome != receipt.Recovered || len(stories[0].Requests) != 2 || !stories[0].Requests[1].Attempts[0].Answered {
			t.Errorf("late %v: %+v", late, stories)
		}
	}
}

func TestAStuckTurnIsOneStory(t *testing.T) {
	o := New(Options{})
	another := stuckStep(stepsNudged, 4)
	another.Conversation = "session-2"
	o.play(another)
	for rounds := 3; rounds < 50; rounds++ {
		o.play(stuckStep(stepsNudged, rounds))
	}
	o.play(stuckStep(stepsStopped, 50))
	if stories := o.journal.read(); len(stories) != 2 || stories[1].Steps.Action != stepsStopped {
		t.Errorf("%+v", stories)
	}
}

func TestAnOutageLastsUntilARequestIsAnswered(t *testing.T) {
	o := New(Options{})
	o.play(healthy(), rejected(502), call(receipt.Abandoned), receipt.Receipt{Outcome: receipt.Relayed}, rejected(401))
	if got := o.tally.read().Outage; got.Requests != 2 || *got.Latest != (failure{receipt.FailureStatus, 401}) {
		t.Errorf("outage %+v", got)
	}
	o.play(recovered())
	if got := o.tally.read().Outage; got != (outage{}) {
		t.Errorf("outage %+v after an answer", got)
	}
}

func TestTheChartKeepsOneDay(t *testing.T) {
	var counts tally
	r, start := recovered(), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range 2 * 48 * 60 {
		counts.done(&r, start.Add(time.Duration(i)*30*time.Second))
	}
	if minutes := counts.read().Minutes; len(minutes) != 24*60 || minutes[0].Recovered != 2 {
		t.Errorf("%d minutes from %+v", len(minutes), minutes[0])
	}
}

func TestAnExcerptIsBounded(t *testing.T) {
	got := excerptOf(receipt.Trip{Texts: [3]string{strings.Repeat("前", 5000) + strings.Repeat("后", 5000)}, Onset: 5000})
	if got != (excerpt{"…" + strings.Repeat("前", maxBefore), strings.Repeat("后", maxRepeating) + "…"}) {
		t.Errorf("excerpt %+v", got)
	}
}

func TestExcerptsAreCutBetweenCodePoints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(1, 8).Draw(t, "limit")
		wantHead, wantTail := text, text
		if runes := []rune(text); len(runes) > limit {
			wantHead, wantTail = string(runes[:limit])+"…", "…"+string(runes[len(runes)-limit:])
		}
		if h, l := head(text, limit), tail(text, limit); h != wantHead || l != wantTail {
			t.Fatalf("head %q and tail %q, want %q and %q", h, l, wantHead, wantTail)
		}
	})
}
