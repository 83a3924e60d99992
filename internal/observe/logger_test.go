package observe

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/zap"
)

func TestEveryLineOfARequestHasItsIDs(t *testing.T) {
	f := newFixture(t)
	r := hopeless()
	r.ClientID = "trace-7"
	f.play(r)

	var trips []map[string]any
	for text := range strings.Lines(f.logText()) {
		var line map[string]any
		must(t, json.Unmarshal([]byte(text), &line))
		if line["id"] != r.ID || line["client_id"] != "trace-7" {
			t.Errorf("no ids in %s", text)
		}
		if line["msg"] == "trip" {
			trips = append(trips, line)
		}
	}
	for field, want := range map[string]any{
		"level": "warn", "rule": "tight-period-loop", "position": 391.0, "attempt": 4.0,
		"model": "deepseek-v4-flash", "conversation": testConversation, "action": "ended",
	} {
		if got := trips[3][field]; got != want {
			t.Errorf("%s = %v, want %v", field, got, want)
		}
	}
}

func TestAHealthyRequestIsLoggedAtInfoOnlyIfItsClientGaveAnID(t *testing.T) {
	var out bytes.Buffer
	logger, _, err := NewLogger(&out, "info", "json")
	must(t, err)
	traced := healthy()
	traced.ClientID = "trace-7"
	New(Options{Logger: logger}).play(healthy(), traced)
	if got := out.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, traced.ID) {
		t.Errorf("logged %s", got)
	}
}

func TestAFaultIsLoggedWithThePlaceOfThePanic(t *testing.T) {
	f := newFixture(t)
	playEverything(f)
	for _, want := range []string{`"where":"wording"`, `"type":"string"`, "panicWithText"} {
		if !strings.Contains(f.logText(), want) {
			t.Errorf("no %s in %s", want, f.logText())
		}
	}
}

func TestLogFormats(t *testing.T) {
	for format, wantJSON := range map[string]bool{"auto": true, "json": true, "console": false} {
		var out bytes.Buffer
		logger, _, err := NewLogger(&out, "info", format)
		must(t, err)
		logger.Info("hello")
		if json.Valid(out.Bytes()) != wantJSON || !strings.Contains(out.String(), "hello") {
			t.Errorf("%s wrote %q", format, &out)
		}
	}
}

func TestLogLevelCanChange(t *testing.T) {
	var out bytes.Buffer
	logger, level, err := NewLogger(&out, "warn", "json")
	must(t, err)
	logger.Info("early")
	level.SetLevel(zap.InfoLevel)
	logger.Info("late")
	if got := out.String(); strings.Contains(got, "early") || !strings.Contains(got, "late") {
		t.Errorf("logged %q", got)
	}
}

func TestBadLogSettingsAreNamed(t *testing.T) {
	for _, c := range [][3]string{{"loud", "json", `level "loud"`}, {"info", "xml", `format "xml"`}} {
		if _, _, err := NewLogger(&bytes.Buffer{}, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("NewLogger(%q, %q): %v", c[0], c[1], err)
		}
	}
}

func TestLogHasNoKeyFromAnUpstreamsPath(t *testing.T) {
	for _, format := range []string{"json", "console"} {
		var out strings.Builder
		log, _, err := NewLogger(&out, "info", format)
		if err != nil {
			t.Fatal(err)
		}
		log.Info("listening", zap.String("upstream", "https://a.test/sk-marker/v1"), zap.String("next", "a-word-that-is-no-part-of-the-url"),
			zap.Strings("routes", []string{"* -> http://b.test/v1/marker0123456789abcdef"}))
		for _, want := range []string{`"https://a.test/HIDDEN/v1"`, `"a-word-that-is-no-part-of-the-url"`, `http://b.test/v1/HIDDEN"`} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s is missing from %s", want, &out)
			}
		}
	}
}
