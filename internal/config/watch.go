package config

import (
	"context"
	"time"
)

const pollInterval = time.Second

// Watch calls changed each time the config file's content changes, until ctx ends.
//
// It polls, because file events miss the swapped links of a ConfigMap and some bind mounts. A change counts
// once two polls agree, so that a file caught half written is not taken for the new settings.
func (l Loaded) Watch(ctx context.Context, changed func()) {
	if l.File == "" {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for previous, reported := l.read, l.read; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		current := snapshot(l.File)
		if current == previous && current != reported {
			reported = current
			changed()
		}
		previous = current
	}
}

type fileState struct {
	content  string
	readable bool
}

func snapshot(path string) fileState {
	content, err := readFile(path)
	return fileState{string(content), err == nil}
}
