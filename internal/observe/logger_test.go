package observe

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/zap"
)

func TestATripIsOneLine(t *testing.T) {
	f := newFixture(t)
	f.Trip(loopTrip())

	var line map[string]any
	must(t, json.Unmarshal([]byte(f.logText()), &line))
	for field, want := range map[string]any{
		"level": "warn", "msg": "trip", "rule": "tight-period-loop", "position": 2318.0,
		"model": "deepseek-v4-flash", "conversation": testConversation, "action": "retried",
	} {
		if line[field] != want {
			t.Errorf("%s = %v, want %v", field, line[field], want)
		}
	}
}

func TestAFaultIsLoggedWithThePlaceOfThePanic(t *testing.T) {
	f := newFixture(t)
	func() {
		defer func() { f.Fault("wording", recover()) }()
		panicWithText()
	}()
	for _, want := range []string{`"where":"wording"`, `"type":"string"`, "panicWithText"} {
		if !strings.Contains(f.logText(), want) {
			t.Errorf("no %s in %s", want, f.logText())
		}
	}
}

func panicWithText() { panic("words of a user") }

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
