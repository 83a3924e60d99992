package rawjson

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

func init() { gjson.SetEscapeHTML(false) }

// Quote returns text as a JSON string.
func Quote(text string) Value { return gjson.AppendJSONString(nil, text) }

// StringEnd returns where the string that opens at b[at] ends, or -1.
func StringEnd(b []byte, at int) int {
	for at++; ; at++ {
		i := bytes.IndexByte(b[at:], '"')
		if i < 0 {
			return -1
		}
		at += i
		slashes := 0
		for b[at-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return at + 1
		}
	}
}

// Text returns the text of a string, or "" for any other value.
func (v Value) Text() string { return string(v.plain()) }

// Inner returns what stands between a string's quotes, still escaped.
func (v Value) Inner() []byte {
	if !v.IsString() {
		return nil
	}
	return v[1 : len(v)-1]
}

func (v Value) plain() []byte {
	if inner := v.Inner(); bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	return v.AppendText(nil)
}

// AppendText appends the text of a string to dst. Half a surrogate pair
// becomes U+FFFD.
func (v Value) AppendText(dst []byte) []byte { return appendUnescaped(dst, v.Inner()) }

// AppendEnds is AppendText for about n bytes at each end of a string. What lies
// between them becomes an ellipsis.
func (v Value) AppendEnds(dst []byte, n int) []byte {
	inner := v.Inner()
	if len(inner) <= 2*n {
		return appendUnescaped(dst, inner)
	}
	return appendUnescaped(append(appendUnescaped(dst, inner[:n]), "…"...), inner[len(inner)-n:])
}

func appendUnescaped(dst, rest []byte) []byte {
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return append(dst, rest...)
		}
		r, size := escape(rest[i:])
		dst = utf8.AppendRune(append(dst, rest[:i]...), r)
		rest = rest[i+size:]
	}
}

var shortEscapes = [256]rune{'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f', '"': '"', '\\': '\\', '/': '/'}

// escape decodes the escape sequence with which b begins.
func escape(b []byte) (r rune, size int) {
	if len(b) < 2 {
		return utf8.RuneError, len(b)
	}
	if plain := shortEscapes[b[1]]; plain != 0 {
		return plain, 2
	}
	r, ok := codeUnit(b)
	if !ok {
		return utf8.RuneError, 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(b[6:])
	if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
		return r, 12
	}
	return r, 6
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(view(b[2:6]), 16, 16)
	return rune(n), err == nil
}
