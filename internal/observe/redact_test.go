package observe

import (
	"errors"
	"strings"
	"testing"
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
		trip := loopTrip()
		trip.Model, trip.Conversation, trip.Before, trip.Repeating = secret, secret, secret, secret
		f.Trip(trip)
		f.Request(Request{Dialect: "chat", Model: secret, Status: 200})
		f.StepLoop("nudged", 5, secret)
		f.Fault("wording", errors.New(secret))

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
