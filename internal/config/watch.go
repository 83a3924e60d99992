package config

import (
	"context"
	"time"
)

const pollInterval = time.Second

// Watch signals each time the file's content changes, until ctx ends.
//
// It polls, because file events miss the swapped links of a ConfigMap and some bind mounts. A change counts
// once two polls agree, so that a file caught half written is not taken for the new settings.
func Watch(ctx context.Context, path string) <-chan struct{} {
	changes := make(chan struct{}, 1)
	if path == "" {
		return changes
	}
	reported := snapshot(path)
	go func() {
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		for previous := reported; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			current := snapshot(path)
			if current == previous && current != reported {
				reported = current
				select {
				case changes <- struct{}{}:
				default: // the reload that is due will read the newest content
				}
			}
			previous = current
		}
	}()
	return changes
}

type fileState struct {
	content  string
	readable bool
}

func snapshot(path string) fileState {
	content, err := readFile(path)
	return fileState{string(content), err == nil}
}
