package sanitize

import (
	"bytes"
	"regexp"

	"loopproxy/internal/fence"
)

const tokenPattern = `</?think>|<｜(?:begin▁of▁sentence|end▁of▁sentence|User|Assistant|System)｜>|</?｜DSML｜[^<>\n]*>`

var (
	specialToken = regexp.MustCompile(tokenPattern)
	// tokenLine is not indented as code is.
	tokenLine = regexp.MustCompile(`^ {0,3}(?:(?:` + tokenPattern + `)\s*)+$`)
)

// WithoutTokens returns text without its leaked tokens, or "" if no words remain.
func WithoutTokens(text string) string {
	cleaned, _ := withoutTokens([]byte(text), true, func() []byte { return nil })
	if isBlank(cleaned) {
		return ""
	}
	return string(cleaned)
}

// withoutTokens removes, in place, the lines outside code that hold only the model's special tokens.
// Those stay that the prompt speaks of, and think tags that may enclose reasoning.
func withoutTokens(text []byte, hasReasoning bool, prompt func() []byte) (_ []byte, removed int) {
	if !bytes.Contains(text, []byte("think>")) && !bytes.Contains(text, []byte("｜")) {
		return text, 0
	}
	// Where reasoning has no field, the template may have opened the tag.
	thinking := !hasReasoning
	var code fence.State
	asked := map[string]bool{}
	isAsked := func(token []byte) bool {
		name := bytes.TrimLeft(token, "</")
		if bytes.HasPrefix(name, []byte("｜DSML")) {
			name = []byte("DSML")
		}
		if _, known := asked[string(name)]; !known {
			asked[string(name)] = bytes.Contains(prompt(), name)
		}
		return asked[string(name)]
	}
	out := text[:0]
	for line := range bytes.Lines(text) {
		opens, closes := bytes.LastIndex(line, []byte(thinkOpen)), bytes.LastIndex(line, []byte(thinkClose))
		encloses := opens >= 0 || closes >= 0 && thinking
		if opens != closes {
			thinking = opens > closes
		}
		if code.Line(line); !code.Open() && !encloses && tokenLine.Match(line) && !isAsked(specialToken.Find(line)) {
			removed++
			continue
		}
		out = append(out, line...)
	}
	if !hasReasoning && len(out) == 0 {
		return text, 0 // it may be the answer to a question about tokens
	}
	return out, removed
}
