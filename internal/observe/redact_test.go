package observe

import (
	"strings"
	"testing"

	"loopproxy/internal/receipt"
)

func TestModelIsPublishedOnlyAsFarAsItIsRecognised(t *testing.T) {
	for _, c := range []struct{ model, label, name string }{
		{"deepseek-v4-flash", "deepseek-v4-flash", "deepseek-v4-flash"},
		{"deepseek-v4-flash-vision-exp", "deepseek-v4-flash", "deepseek-v4-flash-vision-exp"},
		{"deepseek-ai/DeepSeek-V4-Pro", "deepseek-v4-pro", "deepseek-ai/DeepSeek-V4-Pro"},
		{"deepseek-v4-pro[1m]", "deepseek-v4-pro", "deepseek-v4-pro"},
		{"deepseek-r1:70b", "other", "deepseek-r1:70b"},
		{"deepseek-v5.1", "other", "deepseek-v5.1"},
		{"deepseek-flash sk-0123456789abcdef", "deepseek-flash", "deepseek-flash"},
		{"deepseek-0123456789abcdef", "other", "other"},
		{"deepseek-v5\n", "other", "other"},
		{strings.Repeat("deepseek-flash", 1000), "other", "other"},
		{"", "other", "other"},
	} {
		if label, name := modelLabel(c.model), modelName(c.model); label != c.label || name != c.name {
			t.Errorf("%.40q: label %q and name %q, want %q and %q", c.model, label, name, c.label, c.name)
		}
	}
}

func TestThePageNamesAnyModelButNoKey(t *testing.T) {
	for _, model := range []string{
		"mistral-small-3.2", "Qwen/Qwen3-Coder-30B-A3B-Instruct", "MiniMax-M2", "my-finetune:latest", "mixtral-8x7b",
		"hf.co/unsloth/SmolLM2-135M-Instruct-GGUF:Q4_K_M", "claude-sonnet-4-5-20250929", "gpt-4o-mini",
	} {
		if got := pageModelName(model); got != model {
			t.Errorf("%s is shown as %q", model, got)
		}
	}
	for _, key := range []string{
		"sk-secret", "3f2b8c1e-7a44-4d0b-9c55-1e6f0a9d2b73", "hf_aBcDeFgHiJkLmNoPqRsTuVwXyZ", "AIzaSyA1b2C3d4-E5f6G7h8I9j0K",
		"ghp_abcdefghijklmnopqrstuvwxyz", "words of a user", "<b>",
	} {
		if got := pageModelName(key); got != "" {
			t.Errorf("%s is shown as %q", key, got)
		}
	}
}

func TestAClientsIDIsKeptOnlyAsOnePlainWord(t *testing.T) {
	for id, kept := range map[string]bool{
		"req_01/a+b=": true, testConversation: true, "two words": false, "a\x1b[2J": false, "a\n": false, strings.Repeat("a", 129): false,
	} {
		if got := clientIDName(id); (got == id) != kept || !kept && got != digest(id) {
			t.Errorf("%q is logged as %q", id, got)
		}
	}
}

func TestConversationIsKeptOrDigested(t *testing.T) {
	for _, id := range []string{"", testConversation, strings.TrimPrefix(testConversation, "session-"), "ses_4a1b2c3d4ffeAbCdEfGhIjKlMn"} {
		if got := conversationName(id); got != id {
			t.Errorf("conversationName(%q) = %q", id, got)
		}
	}
	// printf abc | sha256sum
	if got, want := conversationName("abc"), "sha256:ba7816bf8f01"; got != want {
		t.Errorf("conversationName(abc) = %q, want %q", got, want)
	}
}

func TestKeysAndTextAreNotPublished(t *testing.T) {
	const marker = "9f8e7d6c5b4a"
	for _, secret := range []string{"sk-" + marker, marker, "deepseek-" + marker, "session-" + marker, "my diary " + marker + "\n\x1b[2J\xff"} {
		f := newFixture(t)
		r := recovered()
		r.Model, r.Conversation, r.Attempts[0].Trips[0].Texts = secret, secret, [3]string{secret, secret, secret}
		r.Steps.Action = stepsNudged
		r.ClientID = "sk-" + secret
		receipt.Survive(&r.Faults, "wording", func() { panic(secret) })
		f.play(r)

		_, feed := f.firstStatus()
		for place, text := range map[string]string{"log": f.logText(), "metrics": f.get("/metrics"), "feed": feed} {
			if !strings.Contains(text, "tight-period-loop") {
				t.Errorf("the %s lacks the trip", place)
			}
			if strings.Contains(text, marker) || strings.Contains(text, f.token) {
				t.Errorf("the %s has %q or the token", place, secret)
			}
		}
	}
}
