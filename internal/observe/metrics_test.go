package observe

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"loopproxy/internal/detect"
)

func reportEverything(f *fixture) {
	f.StreamOpened()
	f.StreamOpened()
	f.StreamClosed()
	f.Request(Request{Dialect: "chat", Model: "deepseek-v4-pro", Status: 200, Duration: 3 * time.Second, InputTokens: 70, OutputTokens: 9})
	f.Request(Request{Dialect: "messages", InputTokens: -5})
	f.Request(Request{Dialect: "other", Status: 777})
	f.Recovery(f.Trip(loopTrip()), "2", outcomeRecovered, "")
	f.Unguarded(UnguardedNotJSON)
	f.Scrubs("loop", 3)
	f.StepLoop("nudged", 5, "")
	f.Hold("dropped", 2*time.Second)
	f.UpstreamError("reset", nil)
	f.Refused("too_large")
	f.FirstEvent(time.Second / 2)
	f.Fault("wording", "boom")
	f.Reloaded("observe", nil)
	f.ReloadFailed(errors.New("unknown key"))
}

func TestEachReportMovesItsMetric(t *testing.T) {
	f := newFixture(t)
	reportEverything(f)

	samples := f.samples()
	for series, want := range map[string]float64{
		`open_streams`: 1,
		`requests_total{code="200",dialect="chat",model="deepseek-v4-pro"}`: 1,
		`requests_total{code="499",dialect="messages",model="other"}`:       1,
		`requests_total{code="other",dialect="other",model="other"}`:        1,
		`request_duration_seconds_sum{dialect="chat"}`:                      3,
		`tokens_total{model="deepseek-v4-pro",type="input"}`:                70,
		`tokens_total{model="deepseek-v4-pro",type="output"}`:               9,
		`tokens_total{model="other",type="input"}`:                          0,

		`trips_total{action="retried",channel="reasoning",fuse="degenerate-loop",model="deepseek-v4-flash",rule="tight-period-loop"}`: 1,

		`recoveries_total{level="2",outcome="recovered"}`: 1,
		`estimated_tokens_spent_total`:                    1240,
		`estimated_tokens_saved_total`:                    254760,
		`dropped_characters_total`:                        431,
		`unguarded_total{reason="not_json"}`:              1,
		`history_scrubs_total{kind="loop"}`:               3,
		`step_loops_total{action="nudged"}`:               1,
		`hold_duration_seconds_sum{outcome="dropped"}`:    2,
		`upstream_errors_total{kind="reset"}`:             1,
		`refused_requests_total{reason="too_large"}`:      1,
		`first_event_seconds_sum`:                         0.5,
		`faults_total`:                                    1,
		`mode{mode="enforce"}`:                            0,
		`mode{mode="observe"}`:                            1,
		`config_reloads_total{result="applied"}`:          1,
		`config_reloads_total{result="refused"}`:          1,
		`config_last_reload_successful`:                   0,
	} {
		if got, ok := samples["loopproxy_"+series]; !ok || got != want {
			t.Errorf("%s = %v (present: %v), want %v", series, got, ok, want)
		}
	}
	if got, want := f.Totals(), (Totals{Requests: 3, Trips: 1, Recovered: 1, Scrubs: 3}); got != want {
		t.Errorf("Totals() = %+v, want %+v", got, want)
	}
}

func TestObservedTripsAndCutRetriesSaveNothing(t *testing.T) {
	f := newFixture(t)
	observed, second := loopTrip(), loopTrip()
	observed.Action, second.Attempt = actionObserved, 2
	f.Trip(observed)
	f.Trip(second)
	if saved := f.samples()["loopproxy_estimated_tokens_saved_total"]; saved != 0 {
		t.Errorf("saved %v tokens", saved)
	}
}

func TestEveryTripRaisesASeriesThatWasAlreadyThere(t *testing.T) {
	f := newFixture(t)
	before := f.samples()

	trips := []Trip{{Fuse: "thinking-only-timeout", Channel: "reasoning"}, {Fuse: "thinking-volume", Channel: "reasoning"}}
	for _, channel := range []detect.Channel{detect.Reasoning, detect.Text, detect.ToolArgs} {
		trips = append(trips, Trip{Fuse: "hard-cap", Channel: channel.String()})
		for _, rule := range detect.Rules() {
			trips = append(trips, Trip{Fuse: "degenerate-loop", Rule: rule.String(), Channel: channel.String()})
		}
	}
	for i, trip := range trips {
		for _, trip.Model = range []string{"deepseek-flash", "deepseek-ai/DeepSeek-V4-Pro", "", "\xff\n\"", fmt.Sprint("new-model-", i)} {
			for _, trip.Action = range []string{"retried", "ended", "observed"} {
				f.Trip(trip)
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

func TestReportsFromManyGoroutinesAddUp(t *testing.T) {
	f := newFixture(t)
	var reporters sync.WaitGroup
	for range 8 {
		reporters.Go(func() {
			for range 100 {
				f.Recovery(f.Trip(loopTrip()), "1", outcomeRecovered, "")
				f.Request(Request{Dialect: "chat", Status: 200})
				f.Reloaded("enforce", nil)
			}
		})
	}
	f.firstStatus()
	f.samples()
	reporters.Wait()
	if got, want := f.Totals(), (Totals{Requests: 800, Trips: 800, Recovered: 800}); got != want {
		t.Errorf("Totals() = %+v, want %+v", got, want)
	}
}

// BenchmarkHealthyRequest makes all the reports of one healthy streamed request.
func BenchmarkHealthyRequest(b *testing.B) {
	o := New(Options{})
	b.ReportAllocs()
	for b.Loop() {
		o.StreamOpened()
		o.FirstEvent(time.Second)
		o.StreamClosed()
		o.Request(Request{Dialect: "chat", Model: "deepseek-v4-flash", Status: 200, Duration: time.Second, InputTokens: 9, OutputTokens: 9})
	}
}
