package mock

import (
	"compress/gzip"
	"context"
	"net/http"
)

type wireState uint8

const (
	flowing wireState = iota
	hungUp
	reset
	peerLeft
)

// wire is the response body. Once it has stopped it ignores all writes, so the
// code that generates events has no errors to pass up.
type wire struct {
	ctx     context.Context
	w       http.ResponseWriter
	zip     *gzip.Writer
	state   wireState
	written []byte
	events  int
	fault   Fault
	run     func([]Step)
}

func (w *wire) live() bool { return w.state == flowing }

func (w *wire) stop(state wireState) {
	if w.live() {
		w.state = state
	}
}

func (w *wire) writeEvent(b []byte) {
	if w.events == w.fault.events {
		w.inject()
	}
	w.write(b)
	w.events++
	if w.events == w.fault.events {
		w.inject()
	}
}

func (w *wire) write(b []byte) {
	if ahead := w.fault.bytes - len(w.written); w.fault.steps != nil && 0 <= ahead && ahead <= len(b) {
		w.send(b[:ahead])
		w.inject()
		b = b[ahead:]
	}
	w.send(b)
}

// inject runs the fault, once.
func (w *wire) inject() {
	steps := w.fault.steps
	w.fault.steps = nil
	w.run(steps)
}

func (w *wire) send(b []byte) {
	if !w.live() {
		return
	}
	if w.ctx.Err() != nil || w.flush(b) != nil {
		w.stop(peerLeft)
		return
	}
	w.written = append(w.written, b...)
}

func (w *wire) flush(b []byte) (err error) {
	if w.zip == nil {
		_, err = w.w.Write(b)
	} else if _, err = w.zip.Write(b); err == nil {
		err = w.zip.Flush()
	}
	if err != nil {
		return err
	}
	return http.NewResponseController(w.w).Flush()
}

func (w *wire) close() {
	if w.state == reset {
		panic(http.ErrAbortHandler)
	}
	if w.zip != nil {
		_ = w.zip.Close() // fails only if the peer has left
	}
}

func waitFor[T any](w *wire, until <-chan T) {
	if !w.live() {
		return
	}
	select {
	case <-until:
	case <-w.ctx.Done():
		w.stop(peerLeft)
	}
}
