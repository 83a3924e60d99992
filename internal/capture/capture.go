// Package capture saves cut attempts, so that a user can read what was dropped and report a false cut.
// A capture is a JSON Lines file that the scan command reads, with a record for each channel.
package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"loopproxy/internal/detect"
	"loopproxy/internal/receipt"
)

const (
	// maxFiles bounds the cost of a save, which looks at every capture.
	maxFiles = 1000
	// timeLayout sorts by age and has no colon, which Windows forbids.
	timeLayout = "20060102T150405.000000000Z"
)

// ownName matches only the files that save makes: the folder may hold the user's own.
var ownName = regexp.MustCompile(`^cut-\d{8}T\d{6}\.\d{9}Z-\d+\.jsonl$`)

// origin says which attempt a capture is of.
type origin struct {
	RequestID string `json:"request_id"`
	Resumes   string `json:"resumes,omitempty"`
	Attempt   int    `json:"attempt"`
	Model     string `json:"model"`
	Dialect   string `json:"dialect"`
}

type record struct {
	ID string `json:"id"`
	origin
	Channel string `json:"channel"`
	// Only the channel that tripped has these three.
	Fuse  string `json:"fuse,omitempty"`
	Rule  string `json:"rule,omitempty"`
	Onset *int   `json:"onset,omitempty"`
	Text  string `json:"text"`
}

// A store writes captures. Its zero value is ready, and it is safe for concurrent use.
type store struct {
	mu sync.Mutex
}

// Prepare makes the folder and proves that it can be written, so that a wrong one is known before the first cut.
func Prepare(dir string) error {
	file, err := create(dir, ".probe-*")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// save writes the trip to a new file in dir, which only its owner can read, and returns the file's path.
// It first deletes the oldest captures, as many as it takes to stay within maxBytes.
func (s *store) save(dir string, maxBytes int64, from origin, trip receipt.Trip) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := "cut-" + time.Now().UTC().Format(timeLayout)
	content := encode(name, from, trip)
	room := maxBytes - int64(len(content))
	if room < 0 {
		return "", fmt.Errorf("the attempt takes %d bytes, more than capture_max_bytes", len(content))
	}
	if err := prune(dir, room); err != nil {
		return "", err
	}
	file, err := create(dir, name+"-*.jsonl")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func create(dir, pattern string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, pattern) // mode 0600, and never an existing file or link
}

func encode(id string, from origin, trip receipt.Trip) []byte {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for i, text := range trip.Texts {
		channel := detect.Channel(i)
		r := record{ID: id, origin: from, Channel: channel.String(), Text: text}
		if channel == trip.Channel {
			r.Fuse, r.Rule, r.Onset = trip.Fuse, trip.Rule, &trip.Onset
		} else if text == "" {
			continue
		}
		_ = encoder.Encode(r) // strings and numbers, into memory
	}
	return lines.Bytes()
}

// prune keeps the newest captures that fit in room bytes, and leaves a place for one more.
func prune(dir string, room int64) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unlessGone(err)
	}
	kept := 0
	for _, entry := range slices.Backward(entries) {
		if !ownName.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err == nil {
			if room, kept = room-info.Size(), kept+1; room < 0 || kept >= maxFiles {
				err = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
		if unlessGone(err) != nil {
			return err
		}
	}
	return nil
}

// unlessGone forgives a file that the user, or another replica, has just deleted.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
