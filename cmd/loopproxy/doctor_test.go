package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

// unusedAddress returns one on which a server of this test has just stopped listening.
func unusedAddress() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.Listener.Addr().String()
}

// examined runs doctor in a home that has these files, and in its folder.
func examined(t *testing.T, files map[string]string, environ []string, args ...string) *process {
	home := t.TempDir()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(home, name), text)
	}
	environ = append([]string{"HOME=" + home, "USERPROFILE=" + home, "LOOPPROXY_LISTEN=" + unusedAddress()}, environ...)
	p := loopproxy(t, environ, append([]string{"doctor"}, args...)...)
	p.Dir = home
	return p
}

func claudeAt(url string) map[string]string {
	return map[string]string{".claude/settings.json": `{"env":{"ANTHROPIC_AUTH_TOKEN":"sk-marker","ANTHROPIC_BASE_URL":"` + url + `"}}`}
}

func TestDoctor_ItsMendLeadsToACleanReport(t *testing.T) {
	t.Parallel()
	upstream, gateway := upstreamOf(t, mock.Script())
	address := unusedAddress()
	environ := []string{"LOOPPROXY_UPSTREAM=" + gateway, "LOOPPROXY_LISTEN=" + address}
	before := examined(t, claudeAt(gateway+"/anthropic"), environ).expectExit(t, 1)
	expectIn(t, &before.stdout, "FAIL  claude", gateway+"/anthropic (from ", "unguarded", "loopproxy run -- claude\n")
	expectNotIn(t, &before.stdout, "sk-marker")

	flags := strings.Fields(before.stdout.await(t, `keep this running: loopproxy (.*)`))
	loopproxy(t, nil, flags...).start(t).stderr.await(t, "listening")
	mended := before.stdout.await(t, `settings.json, set env.ANTHROPIC_BASE_URL to "(.*/anthropic)"`)
	after := examined(t, claudeAt(mended), environ).expectExit(t, 0)
	expectIn(t, &after.stdout, "ok    claude", "a running loopproxy", "in mode enforce", "the proxy at http://"+address+" answers")

	for _, r := range upstream.Requests() {
		if r.Method != http.MethodGet || strings.Contains(fmt.Sprint(r.Header), "sk-marker") {
			t.Errorf("doctor sent %s %s with %v", r.Method, r.Path, r.Header)
		}
	}
}

func TestDoctor_NeverMendsAKeyTowardsAnotherHost(t *testing.T) {
	t.Parallel()
	_, ours := upstreamOf(t, mock.Script())
	_, theirs := upstreamOf(t, mock.Script())
	_, url, _ := serving(t, ours)
	environ := []string{"LOOPPROXY_UPSTREAM=" + ours, "LOOPPROXY_LISTEN=" + strings.TrimPrefix(url, "http://")}
	p := examined(t, claudeAt(theirs), environ).expectExit(t, 1)
	other := p.stdout.await(t, "loopproxy --upstream "+theirs+` --listen (\S+)`)
	if mended := p.stdout.await(t, `BASE_URL to "(.*)"`); mended == url || mended != "http://"+other {
		t.Errorf("Claude Code is sent to %s", mended)
	}
}

func TestDoctor_JudgesTheProxyThatAnAgentNames(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	report := func(code int, url string, environ ...string) *transcript {
		return &examined(t, claudeAt(url), append(environ, "LOOPPROXY_UPSTREAM="+upstream)).expectExit(t, code).stdout
	}
	_, off, _ := serving(t, upstream, "LOOPPROXY_MODE=off")
	expectIn(t, report(1, off), "only relays")
	_, observing, _ := serving(t, upstream, "LOOPPROXY_MODE=observe")
	expectIn(t, report(0, observing), "note  claude", "cuts none")

	nobody := unusedAddress()
	_, stranded, _ := serving(t, "http://"+nobody)
	expectIn(t, report(1, stranded), "ok    claude", "FAIL  upstream", "502")
	expectIn(t, report(1, "http://"+nobody), "no answer from")
	expectIn(t, report(1, "http://"+nobody, "LOOPPROXY_LISTEN="+nobody), "start it: loopproxy --upstream "+upstream+" --listen "+nobody)
	_, stranger := upstreamOf(t, mock.Script())
	expectIn(t, report(1, observing, "LOOPPROXY_LISTEN="+strings.TrimPrefix(stranger, "http://")), "another program has")
}

func TestDoctor_ChecksTheProvider(t *testing.T) {
	t.Parallel()
	for kind, pages := range map[string]map[string]string{
		"vllm":   {"/v1/models": `{"data":[{"id":"m","owned_by":"vllm"}]}`},
		"ollama": {"/": "Ollama is running"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			must(io.WriteString(w, pages[r.URL.Path]))
		}))
		t.Cleanup(server.Close)
		environ := []string{"LOOPPROXY_UPSTREAM=" + server.URL + "/v1"}
		expectIn(t, &examined(t, nil, environ).expectExit(t, 1).stdout, "set provider to "+kind)
		expectIn(t, &examined(t, nil, environ, "--provider", kind).expectExit(t, 0).stdout, kind+" fits", "found none of")
	}
}

func TestDoctor_ChecksTheSettingsAndEveryUpstream(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	nobody := "http://" + unusedAddress()
	report := func(settings string) *transcript {
		return &examined(t, map[string]string{"c.yaml": "upstream: " + upstream + "\n" + settings}, nil, "--config", "c.yaml").expectExit(t, 1).stdout
	}
	expectIn(t, report("mood: calm"), "FAIL  config", "mood")
	expectIn(t, report("routes: [{models: [a], upstream: '"+nobody+"', key_env: A_KEY}]"), upstream+" answers", "no answer from "+nobody, "A_KEY is unset")
}

func TestDoctor_FindsEachAgentAndKeepsTextHarmless(t *testing.T) {
	t.Parallel()
	_, gateway := upstreamOf(t, mock.Script())
	files := map[string]string{
		".dsh/profiles/a b/cordis.patch.yml": "[]",
		".codex/config.toml":                 `model_provider = "p"` + "\nmodel_providers.p.base_url = '" + gateway + "/sk-marker/v1'",
		".config/opencode/opencode.json":     `{"model": "\u001b[2J/m"}`,
	}
	environ := []string{"LOOPPROXY_UPSTREAM=" + gateway, "DEEPSEEK_BASE_URL=" + gateway + "/$x"}
	p := examined(t, files, environ).expectExit(t, 1)
	expectIn(t, &p.stdout, "run -- dsh --profile 'a b'", "export DEEPSEEK_BASE_URL='http", "model_providers.p.base_url", "/HIDDEN/v1", "`opencode` cannot be guarded")
	expectNotIn(t, &p.stdout, "sk-marker")
	expectNotIn(t, &p.stdout, "\x1b")
	expectNotIn(t, &p.stdout, "claude")

	p = examined(t, files, environ, "codex", "-c", "token=sk-marker").expectExit(t, 1)
	expectIn(t, &p.stdout, "run -- codex ...")
	expectNotIn(t, &p.stdout, "sk-marker")
	expectNotIn(t, &p.stdout, "dsh")
}
