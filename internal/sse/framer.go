// Package sse splits a stream of server-sent events without losing a byte,
// and writes the events that the proxy makes itself.
package sse

import (
	"bytes"
	"errors"
	"io"
)

const (
	idleSize  = 4 << 10
	burstSize = 64 << 10
)

// ErrTooLarge reports an event that has outgrown the framer's limit.
var ErrTooLarge = errors.New("event is over the size limit")

// Framer cuts what it reads into frames: whole events, and comments or blank
// lines between them. Joined, the frames and Rest are the input.
//
// It waits on a small buffer and has a large one only while data flows.
type Framer struct {
	source io.Reader
	limit  int

	buf  []byte
	idle []byte
	full bool // the last read filled the buffer, so more is probably waiting

	start int // of the frame being cut
	line  int // start of its first unfinished line
	// No LF lies in [line, lf) and no CR in [line, cr): each byte is searched once.
	lf, cr   int
	hasField bool
	afterCR  bool // the last line ended in a CR whose LF may still come
	begun    bool
}

// NewFramer reads from source, and refuses events of more than limit bytes.
func NewFramer(source io.Reader, limit int) *Framer {
	idle := make([]byte, idleSize)
	return &Framer{source: source, limit: limit, buf: idle[:0], idle: idle}
}

// Fill reads once, which invalidates earlier frames. Call Next until it
// returns nil after each Fill, also one that failed.
func (f *Framer) Fill() error {
	if len(f.Rest()) > f.limit {
		return ErrTooLarge
	}
	f.makeRoom()
	n, err := f.source.Read(f.buf[len(f.buf):cap(f.buf)])
	f.buf = f.buf[:len(f.buf)+n]
	f.full = len(f.buf) == cap(f.buf)
	return err
}

func (f *Framer) makeRoom() {
	rest := f.Rest()
	switch {
	case !f.full && len(rest) <= idleSize/2:
		f.buf = f.idle[:copy(f.idle, rest)]
	case f.start == 0 && !f.full:
		return // an event is still arriving, and has room
	case 2*len(rest) <= cap(f.buf) && cap(f.buf) >= burstSize:
		f.buf = f.buf[:copy(f.buf, rest)]
	default:
		f.buf = append(make([]byte, 0, max(burstSize, 2*len(rest))), rest...)
	}
	f.line, f.lf, f.cr = f.line-f.start, f.lf-f.start, f.cr-f.start
	f.start = 0
}

// Next returns the next whole frame that has been read, or nil.
func (f *Framer) Next() []byte {
	for f.line < len(f.buf) {
		if f.afterCR {
			f.afterCR = false
			if f.buf[f.line] == '\n' {
				f.line++
				continue
			}
		}
		end := f.lineEnd()
		if end == len(f.buf) {
			break
		}
		text := f.buf[f.line:end]
		if !f.begun {
			f.begun, text = true, bytes.TrimPrefix(text, byteOrderMark)
		}
		f.line = end + 1
		if f.buf[end] == '\r' {
			f.afterCR = f.line == len(f.buf)
			if !f.afterCR && f.buf[f.line] == '\n' {
				f.line++
			}
		}
		if len(text) == 0 {
			return f.cut()
		}
		f.hasField = f.hasField || text[0] != ':'
	}
	// A keep-alive need not be followed by a blank line.
	if !f.hasField && f.line > f.start {
		return f.cut()
	}
	return nil
}

// Take returns the bytes after the last frame, and moves past them.
func (f *Framer) Take() []byte {
	f.line = len(f.buf)
	return f.cut()
}

// Rest returns the bytes that have been read and are in no frame yet.
func (f *Framer) Rest() []byte { return f.buf[f.start:] }

func (f *Framer) cut() []byte {
	frame := f.buf[f.start:f.line]
	f.start, f.hasField = f.line, false
	return frame
}

func (f *Framer) lineEnd() int {
	f.lf = f.seek('\n', max(f.lf, f.line))
	f.cr = f.seek('\r', max(f.cr, f.line))
	return min(f.lf, f.cr)
}

func (f *Framer) seek(c byte, from int) int {
	if from == len(f.buf) || f.buf[from] == c {
		return from
	}
	if i := bytes.IndexByte(f.buf[from:], c); i >= 0 {
		return from + i
	}
	return len(f.buf)
}
