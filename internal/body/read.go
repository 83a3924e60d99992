// Package body reads a request's bytes, and keeps them for a retry.
package body

import (
	"errors"
	"fmt"
	"io"
	"time"

	"loopproxy/internal/memory"
)

// Why a body was not read to its end.
var (
	ErrTooLarge = errors.New("the request is too large")
	ErrNoMemory = errors.New("there is no memory for the request")
	// ErrNeverFits is the ErrNoMemory that asking again cannot help.
	ErrNeverFits = fmt.Errorf("%w, and never will be", ErrNoMemory)
)

// Read returns a body of the declared size, or of any if that is negative, and charges it to a share.
// It waits for memory only until a time. With an error it returns what has come so far.
func Read(source io.Reader, declared, limit int64, share *memory.Share, until time.Time) ([]byte, error) {
	if declared > limit {
		return nil, ErrTooLarge
	}
	most := min(limit, share.MostForArrival())
	if declared > most {
		return nil, ErrNeverFits
	}
	var body []byte
	for int64(len(body)) != declared {
		if len(body) == cap(body) {
			size := nextSize(int64(len(body)), declared, most)
			if !share.Await(int(min(size, most)), until) {
				return body, ErrNoMemory
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := source.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case int64(len(body)) > limit:
			return body, ErrTooLarge
		case int64(len(body)) > most:
			return body, ErrNeverFits
		case errors.Is(err, io.EOF):
			return body, nil
		case err != nil:
			return body, err
		}
	}
	return body, nil
}

// nextSize grows a buffer in few steps, yet never far beyond what has arrived:
// a declared length alone must not take memory.
func nextSize(have, declared, limit int64) int64 {
	const first, growth = 128 << 10, 16
	if declared < 0 {
		return min(max(first/4, 2*have), limit+1)
	}
	size := declared
	for size > first && size/growth > have {
		size /= growth
	}
	return size
}
