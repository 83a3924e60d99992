package observe

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

func TestEachPartOfAReceiptMovesItsMetric(t *testing.T) {
	f := newFixture(t)
	playEverything(f)

	samples := f.samples()
	for series, want := range map[string]float64{
		`open_streams`: 1,
		`requests_total{code="200",dialect="chat",model="deepseek-v4-pro"}`:   1,
		`requests_total{code="499",dialect="chat",model="deepseek-v4-flash"}`: 1,
		`requests_total{code="other",dialect="other",model="other"}`:          1,
		`request_duration_seconds_sum{dialect="chat"}`:                        33,
		`tokens_total{model="deepseek-v4-pro",type="input"}`:                  70,
		`tokens_total{model="deepseek-v4-pro",type="output"}`:                 9,
		`tokens_total{model="deepseek-v4-flash",type="input"}`:                0,

		`request_outcomes_total{model="deepseek-v4-flash",outcome="recovered"}`:   1,
		`request_outcomes_total{model="deepseek-v4-flash",outcome="handed-back"}`: 1,
		`request_outcomes_total{model="deepseek-v4-flash",outcome="ended"}`:       3,
		`request_outcomes_total{model="deepseek-v4-flash",outcome="failed"}`:      3,
		`request_outcomes_total{model="other",outcome="unguarded"}`:               0,

		`trips_total{action="retried",channel="reasoning",fuse="degenerate-loop",model="deepseek-v4-pro",rule="tight-period-loop"}`: 1,

		`recoveries_total{level="0",outcome="failed"}`:       1,
		`recoveries_total{level="1",outcome="recovered"}`:    1,
		`recoveries_total{level="2",outcome="looped"}`:       1,
		`recoveries_total{level="3",outcome="looped"}`:       1,
		`recoveries_total{level="damp",outcome="recovered"}`: 1,
		// Seven attempts were cut, four of them a request's first.
		`estimated_tokens_spent_total`:                 7 * 240,
		`estimated_tokens_saved_total`:                 4 * 64000,
		`dropped_characters_total`:                     7 * 316,
		`unguarded_total{reason="memory"}`:             1,
		`opt_outs_total{by="header"}`:                  1,
		`history_scrubs_total{kind="loop"}`:            3,
		`step_loops_total{action="stopped"}`:           1,
		`hold_duration_seconds_sum{outcome="dropped"}`: 2,
		`upstream_errors_total{kind="status"}`:         3,
		`refused_requests_total{reason="too_large"}`:   1,
		`first_event_seconds_count`:                    7,
		`faults_total`:                                 1,
		`mode{mode="enforce"}`:                         0,
		`mode{mode="observe"}`:                         1,
		`config_reloads_total{result="applied"}`:       1,
		`config_reloads_total{result="refused"}`:       1,
		`config_last_reload_successful`:                0,
	} {
		if got, ok := samples["loopproxy_"+series]; !ok || got != want {
			t.Errorf("%s = %v (present: %v), want %v", series, got, ok, want)
		}
	}
	want := Totals{Requests: 11, Guarded: 9, Cut: 5, Recovered: 2, Ended: 3, Failed: 3, Stuck: 1, Trips: 8, Scrubs: 3, CutTokens: 7 * 240, Others: 1}
	if got := f.Totals(); got != want {
		t.Errorf("Totals() = %+v, want %+v", got, want)
	}
}

func TestARetryThatIsEmptyOrLeaksAgainHasNotRecovered(t *testing.T) {
	f := newFixture(t)
	f.play(twice(receipt.FuseEmpty), twice(receipt.FuseLeakedCall))
	if got := f.samples()[`loopproxy_recoveries_total{level="1",outcome="looped"}`]; got != 2 || strings.Contains(f.logText(), "retry recovered") {
		t.Errorf("%v retries tripped again, want 2; the log has\n%s", got, f.logText())
	}
}

// everyTrip has one trip for each fuse, rule and channel.
func everyTrip() (trips []receipt.Trip) {
	for _, fuse := range thinkingFuses {
		trips = append(trips, receipt.Trip{Fuse: fuse})
	}
	for _, channel := range []detect.Channel{detect.Reasoning, detect.Text, detect.ToolArgs} {
		for _, fuse := range otherFuses {
			trips = append(trips, receipt.Trip{Fuse: fuse, Channel: channel})
		}
		for _, rule := range detect.Rules() {
			trips = append(trips, receipt.Trip{Fuse: receipt.FuseLoop, Rule: rule.String(), Channel: channel})
		}
	}
	return trips
}

func TestEveryTripRaisesASeriesThatWasAlreadyThere(t *testing.T) {
	f := newFixture(t)
	before := f.samples()

	trips := everyTrip()
	for i, trip := range trips {
		for _, model := range []string{"deepseek-flash", "deepseek-ai/DeepSeek-V4-Pro", "", "\xff\n\"", fmt.Sprint("new-model-", i)} {
			for _, trip.Action = range actions {
				r := call(receipt.Outcomes[i%len(receipt.Outcomes)], receipt.Attempt{Remedy: provider.Remedies[i%len(provider.Remedies)], Trips: []receipt.Trip{trip}})
				r.Model, r.Unguarded = model, slices.Clone(receipt.UnguardedReasons)
				f.play(r)
			}
		}
	}

	var counted float64
	for series, value := range f.samples() {
		if _, ok := before[series]; !ok {
			t.Errorf("%s was born at %v", series, value)
		}
		if strings.HasPrefix(series, "loopproxy_trips_total") {
			counted += value
		}
	}
	if want := len(trips) * 5 * 3; int(counted) != want {
		t.Errorf("counted %v trips, want %d", counted, want)
	}
}

func TestReceiptsFromManyGoroutinesAddUp(t *testing.T) {
	f := newFixture(t)
	var reporters sync.WaitGroup
	for range 8 {
		reporters.Go(func() {
			for range 100 {
				f.play(recovered())
				f.Reloaded("enforce", nil)
			}
		})
	}
	f.firstStatus()
	f.samples()
	reporters.Wait()
	if got, want := f.Totals(), (Totals{Requests: 800, Guarded: 800, Cut: 800, Recovered: 800, Trips: 800, CutTokens: 800 * 240}); got != want {
		t.Errorf("Totals() = %+v, want %+v", got, want)
	}
}

// BenchmarkHealthyRequest makes the three reports of one healthy request.
func BenchmarkHealthyRequest(b *testing.B) {
	o, r := New(Options{}), healthy()
	b.ReportAllocs()
	for b.Loop() {
		o.play(r)
	}
}
