// Package traffic makes the requests and answers of the benchmark and the soak.
package traffic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"

	"loopproxy/internal/mock"
)

// The names by which a Case is chosen.
var (
	Dialects  = []string{mock.Chat, mock.Messages, mock.Responses}
	Languages = []string{"en", "zh"}
)

// Case is a dialect and a language.
type Case struct{ Dialect, Language string }

func (c Case) String() string { return c.Dialect + " " + c.Language }

// Path is where the case's requests go.
func (c Case) Path() string { return templates[c.Dialect].path }

// Prose is healthy text of so many code points.
func (c Case) Prose(seed uint64, chars int) string {
	if c.Language == "zh" {
		return mock.Prose(mock.Chinese, seed, chars)
	}
	return mock.Prose(mock.English, seed, chars)
}

// ProseBytes is healthy text of about so many bytes.
func (c Case) ProseBytes(seed uint64, size int) string {
	if c.Language == "zh" {
		size /= 3
	}
	return c.Prose(seed, size)
}

// LoopUnit is a phrase that a stuck model repeats.
func (c Case) LoopUnit() string {
	if c.Language == "zh" {
		return "好的，执行。"
	}
	return "OK, running it now. "
}

// Render returns the mock's answer to a request, which it must not refuse.
func (c Case) Render(request []byte, reply mock.Reply) []byte {
	recorder := httptest.NewRecorder()
	mock.New(mock.Sequence(reply)).ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, c.Path(), bytes.NewReader(request)))
	if recorder.Code != http.StatusOK {
		panic(fmt.Sprintf("traffic: the mock refuses a %s request: %s", c, recorder.Body))
	}
	return recorder.Body.Bytes()
}

// WriteFile is a tool call that writes the text to a file.
func WriteFile(text string) mock.Step {
	return mock.Call("write", fmt.Sprintf(`{"path":"notes.md","content":%q}`, text))
}

// SameJSON reports whether two bodies are valid JSON of equal value.
func SameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
