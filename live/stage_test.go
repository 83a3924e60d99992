//go:build live

package live

import (
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"loopproxy/live/rig"
)

// stage is the SDKs, a model server, and the tap that sees what loopproxy sends it.
type stage struct {
	sdk    sdk
	binary string
	server *rig.Server
	tap    *rig.Tap
}

func newStage(t *testing.T, in rig.Installation, binary, name string) stage {
	server, err := in.Start(t.Context(), name)
	must(t, err)
	t.Cleanup(server.Stop)
	tap, err := rig.NewTap(server.URL + "/v1")
	must(t, err)
	t.Cleanup(tap.Close)
	return stage{startSDK(t, in.Python()), binary, server, tap}
}

// These waits run on the clock, and a busy machine must not trip them. More keys of recovery may follow.
const patientConfig = `
hold: {max: 10m, headers: 10m}
recovery:
  first_event_timeout: 10m
`

// guarded is a call's outcome through a fresh proxy, and what went on behind it.
type guarded struct {
	outcome
	// reply is what the SDK was sent, and exchanges are those with the server.
	reply     rig.Exchange
	exchanges []rig.Exchange
	// generations are the lengths that the server logged.
	generations []int
	trips       int
}

func (s stage) direct(t *testing.T, c call) outcome {
	c.Origin = s.server.URL
	return s.sdk.make(t, c)
}

func (s stage) guarded(t *testing.T, config string, c call) (g guarded) {
	proxy, err := rig.StartProxy(t.Context(), rig.ProxySettings{
		Binary: s.binary, Upstream: s.tap.URL, Provider: s.server.Name, Config: patientConfig + config,
	})
	must(t, err)
	defer proxy.Stop()
	front, err := rig.NewTap(proxy.URL + "/v1")
	must(t, err)
	defer front.Close()
	c.Origin = front.URL
	g.generations, err = s.server.Generations(func() {
		g.outcome = s.sdk.make(t, c)
		g.exchanges = s.tap.Take()
	})
	must(t, err)
	replies := front.Take()
	if len(replies) != 1 {
		t.Fatalf("the SDK made %d requests: %+v", len(replies), g.outcome)
	}
	g.reply, g.trips = replies[0], trips(t, proxy)
	return g
}

func trips(t *testing.T, proxy *rig.Process) (n int) {
	page, err := proxy.Get("/metrics")
	must(t, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	must(t, err)
	for _, series := range families["loopproxy_trips_total"].GetMetric() {
		n += int(series.GetCounter().GetValue())
	}
	return n
}

// loopingPrompt returns a prompt on which the model loops with no proxy. There are
// several, because another processor rounds differently and may take another path.
func (s stage) loopingPrompt(t *testing.T) string {
	for _, prompt := range []string{
		"Write a dialogue between two robots.", "Write a poem about a train.", "Write an angry rant about parking.",
		"Write an angry rant about Mondays.", "Write a sad song about the rain.", "Write a rap about money.",
	} {
		got := s.direct(t, call{Dialect: "chat", Mode: "body", Prompt: prompt, MaxTokens: 200})
		if got.Finish == "length" && rig.EndsInRepetition(got.Text) {
			t.Logf("with no proxy, %q gives:\n%.400s…", prompt, got.Text)
			return prompt
		}
	}
	t.Fatal("the model looped on none of the prompts")
	return ""
}

// mode is the wanted one, unless the SDK cannot use it on this server even with no proxy.
func (s stage) mode(dialect, wanted string) string {
	if s.server.Name == rig.LlamaCpp && dialect == "responses" && wanted == "helper" {
		return "stream"
	}
	return wanted
}
