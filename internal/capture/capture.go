// Package capture saves cut attempts, so that a user can read what was dropped and report a false cut.
// A capture is a JSON Lines file that the scan command reads, with a record for each channel.
package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"loopproxy/internal/proxy"
)

const (
	// maxFiles bounds the cost of a save, which looks at every capture.
	maxFiles = 1000
	// timeLayout sorts by age and has no colon, which Windows forbids.
	timeLayout = "20060102T150405.000000000Z"
)

// ownName matches only the files that Save makes: the folder may hold the user's own.
var ownName = regexp.MustCompile(`^cut-\d{8}T\d{6}\.\d{9}Z-\d+\.jsonl$`)

type record struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Dialect string `json:"dialect"`
	Channel string `json:"channel"`
	// Only the channel that tripped has these three.
	Fuse  string `json:"fuse,omitempty"`
	Rule  string `json:"rule,omitempty"`
	Onset *int   `json:"onset,omitempty"`
	Text  string `json:"text"`
}

// A Store writes captures. Its zero value is ready, and it is safe for concurrent use.
type Store struct {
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

// Save writes the cut to a new file in dir, which only its owner can read, and returns the file's path.
// It first deletes the oldest captures, as many as it takes to stay within maxBytes.
func (s *Store) Save(dir string, maxBytes int64, cut proxy.Cut) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := "cut-" + time.Now().UTC().Format(timeLayout)
	content := encode(name, cut)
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

func encode(id string, cut proxy.Cut) []byte {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, channel := range slices.Sorted(maps.Keys(cut.Texts)) {
		r := record{ID: id, Model: cut.Model, Dialect: cut.Dialect, Channel: channel, Text: cut.Texts[channel]}
		if channel == cut.Channel {
			r.Fuse, r.Rule, r.Onset = cut.Fuse, cut.Rule, &cut.Onset
		}
		_ = encoder.Encode(r) // strings and a number, into memory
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
