// Package tokens estimates the tokens of a text by DeepSeek's figures: 0.3 for an English character
// and 0.6 for a Chinese one.
package tokens

import (
	"bytes"
	"unicode/utf8"
)

// Count is the size of a text. The zero value is that of none.
type Count struct {
	Chars int
	wide  int // those outside ASCII
}

// Add counts more text, which may be split anywhere.
func (c *Count) Add(text []byte) {
	for _, b := range text {
		if utf8.RuneStart(b) {
			c.Chars++
			c.wide += int(b >> 7)
		}
	}
}

// Tokens returns the estimate.
func (c Count) Tokens() int { return 3 * (c.Chars + c.wide) / 10 }

// InJSON estimates the tokens in a JSON text from a sample of it, since a history has megabytes.
func InJSON(raw []byte) int {
	const sampleBytes = 192
	sample := raw[max(0, len(raw)-sampleBytes)/2:][:min(len(raw), sampleBytes)]
	var c Count
	c.Add(sample)
	escapes := bytes.Count(sample, []byte(`\u`))
	c.Chars, c.wide = max(0, c.Chars-5*escapes), c.wide+escapes
	return c.Tokens() * len(raw) / max(1, len(sample))
}
