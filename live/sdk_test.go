//go:build live

package live

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"loopproxy/live/rig"
)

var (
	dialects = []string{"chat", "messages", "responses"}
	// A call is made without a stream, with a plain one, or through the SDK's stream helper.
	modes = []string{"body", "stream", "helper"}
)

type call struct {
	Origin    string `json:"origin"`
	Dialect   string `json:"dialect"`
	Mode      string `json:"mode"`
	Model     string `json:"model"`
	System    string `json:"system"`
	Prompt    string `json:"prompt"`
	MaxTokens int    `json:"max_tokens"`
}

// outcome is the Outcome of sdk.py.
type outcome struct{ Text, Finish, Error, Crash string }

// sdk is a running sdk.py.
type sdk struct {
	calls    *json.Encoder
	outcomes *json.Decoder
}

func startSDK(t *testing.T, python string) sdk {
	cmd := exec.CommandContext(t.Context(), python, "sdk.py")
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return sdk{json.NewEncoder(in), json.NewDecoder(out)}
}

func (s sdk) make(t *testing.T, c call) (o outcome) {
	t.Helper()
	c.Model, c.System = rig.Model, rig.System
	must(t, s.calls.Encode(c))
	must(t, s.outcomes.Decode(&o))
	return o
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
