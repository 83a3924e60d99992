package scan

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
)

const excerptChars = 80

// A result is the guard's verdict on one passage. Positions and lengths are in code points.
type result struct {
	ID        json.RawMessage `json:"id"`
	Trip      int             `json:"trip"`
	Onset     int             `json:"onset"`
	Rule      string          `json:"rule"`
	Forwarded int             `json:"forwarded"`
	Held      int             `json:"held"`
	Fuse      string          `json:"fuse"`
	Channel   string          `json:"channel"`
	Chars     int             `json:"chars"`
	Wasted    int             `json:"wasted"`
	File      string          `json:"file"`
	Line      int             `json:"line"`
	Excerpt   string          `json:"excerpt"`
}

func (r result) cut() bool { return r.Trip >= 0 }

func judge(settings guard.Settings, p passage) result {
	settings.Detect.Prompt = func() []byte { return []byte(p.prompt) }
	outcome := guard.Replay(settings, p.channel, p.text)
	r := result{
		ID: p.id, Channel: p.channel.String(), Line: p.line, Chars: utf8.RuneCount(p.text),
		Trip: outcome.Trip, Onset: outcome.Onset, Fuse: outcome.Fuse, Rule: outcome.Rule,
		Forwarded: outcome.Forwarded, Held: outcome.Held,
	}
	if !r.cut() {
		return r
	}
	start := byteOffset(p.text, max(0, r.Trip-excerptChars)) // a size limit has no onset: show what led up to it
	if r.Rule != "" {
		start = byteOffset(p.text, r.Onset)
		r.Wasted = r.Trip - r.Onset + loopsAfter(p, settings.Detect, byteOffset(p.text, r.Trip))
	}
	rest := p.text[start:]
	r.Excerpt = string(rest[:byteOffset(rest, excerptChars)])
	if p.verbatim {
		r.Line += bytes.Count(p.text[:start], []byte("\n"))
	}
	return r
}

// loopsAfter counts the looping characters past the trip, so that sound text after or between loops
// is not called waste.
func loopsAfter(p passage, opts detect.Options, trip int) int {
	chars := 0
	for _, span := range detect.Find(p.channel, p.text, opts) {
		if span.End > trip {
			chars += utf8.RuneCount(p.text[max(span.Start, trip):span.End])
		}
	}
	return chars
}

func byteOffset(text []byte, chars int) int {
	offset := 0
	for ; chars > 0 && offset < len(text); chars-- {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}
