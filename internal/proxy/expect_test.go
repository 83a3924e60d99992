package proxy_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// must is for steps that fail only if the test itself is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(t testing.TB, ok bool, format string, args ...any) {
	t.Helper()
	if !ok {
		t.Fatalf(format, args...)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	require(t, reflect.DeepEqual(got, want), "%s:\n got %+v\nwant %+v", what, brief(got), brief(want))
}

func equalJSON(t testing.TB, what, got, want string) {
	t.Helper()
	var a, b any
	require(t, json.Unmarshal([]byte(got), &a) == nil && json.Unmarshal([]byte(want), &b) == nil && reflect.DeepEqual(a, b),
		"%s:\n got %s\nwant %s", what, brief(got), brief(want))
}

func contains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require(t, strings.Contains(text, part), "%s lacks %q:\n%s", what, brief(part), brief(text))
	}
}

func lacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require(t, !strings.Contains(text, part), "%s has %q:\n%s", what, brief(part), brief(text))
	}
}

// before returns a text up to a part that it must have.
func before(t testing.TB, text, part string) string {
	t.Helper()
	head, _, found := strings.Cut(text, part)
	require(t, found, "no %q in:\n%s", brief(part), brief(text))
	return head
}

// brief keeps both ends of a long text.
func brief(value any) any {
	if text, ok := value.(string); ok && len(text) > 2400 {
		return text[:1200] + " […] " + text[len(text)-1200:]
	}
	return value
}

func quote(text string) string { return string(must(json.Marshal(text))) }
