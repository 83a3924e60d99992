package sanitize

import (
	"bytes"
	"regexp"

	"loopproxy/internal/rawjson"
)

var (
	specialToken = regexp.MustCompile(`</?think>|<｜(?:begin▁of▁sentence|end▁of▁sentence|User|Assistant|System)｜>|</?｜DSML｜[^<>\n]*>`)
	// Hosts without a reasoning parser put reasoning between tags at the start.
	inlineReasoning = regexp.MustCompile(`^(?s:\s*<think>.*?</think>)+`)
)

// WithoutTokens returns text without its leaked tokens, or "" if no words remain.
func WithoutTokens(text string) string {
	cleaned := rawjson.Value(text).Apply(tokenEdits([]byte(text)))
	if len(bytes.TrimSpace(cleaned)) == 0 {
		return ""
	}
	return string(cleaned)
}

// tokenEdits removes the model's special tokens where they have leaked: outside
// code and quotation.
func tokenEdits(text []byte) []rawjson.Edit {
	if !bytes.Contains(text, []byte("think>")) && !bytes.Contains(text, []byte("｜")) {
		return nil
	}
	var edits []rawjson.Edit
	var fence []byte
	at := len(inlineReasoning.Find(text))
	for line := range bytes.Lines(text[at:]) {
		trimmed := bytes.TrimLeft(line, " \t")
		switch {
		case fence != nil:
			if bytes.HasPrefix(trimmed, fence) {
				fence = nil
			}
		case openingFence(trimmed) != nil:
			fence = openingFence(trimmed)
		case bytes.HasPrefix(trimmed, []byte(">")), bytes.HasPrefix(line, []byte("    ")), line[0] == '\t':
		default:
			edits = appendUnquoted(edits, line, at)
		}
		at += len(line)
	}
	return edits
}

func openingFence(line []byte) []byte {
	for _, mark := range []string{"`", "~"} {
		rest := bytes.TrimLeft(line, mark)
		if n := len(line) - len(rest); n >= 3 && !bytes.Contains(rest, []byte("`")) {
			return line[:n]
		}
	}
	return nil
}

func appendUnquoted(edits []rawjson.Edit, line []byte, offset int) []rawjson.Edit {
	var q quotation
	at := 0
	for _, token := range specialToken.FindAllIndex(line, -1) {
		q.read(line[at:token[0]])
		at = token[1]
		// An apostrophe is a quote only where it touches the token.
		touched := token[0] > 0 && line[token[0]-1] == '\'' || at < len(line) && line[at] == '\''
		if q.closer == 0 && !touched {
			edits = append(edits, rawjson.Edit{Span: rawjson.Span{Start: offset + token[0], End: offset + at}})
		}
	}
	return edits
}

// quotation follows the quotes and inline code of one line.
type quotation struct{ closer rune }

var closers = map[rune]rune{'`': '`', '"': '"', '“': '”', '‘': '’', '「': '」', '『': '』', '«': '»'}

func (q *quotation) read(text []byte) {
	var previous rune
	for _, r := range string(text) {
		switch {
		case r == '`' && previous == '`': // a run of backticks is one mark
		case q.closer == 0:
			q.closer = closers[r]
		case r == q.closer:
			q.closer = 0
		}
		previous = r
	}
}
