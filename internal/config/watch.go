package config

import (
	"context"
	"time"
)

const pollInterval = time.Second

// Watch loads the settings again each time the config file's content changes or a reload is asked for, and gives
// them to loaded, until ctx ends.
//
// It polls, because file events miss the swapped links of a ConfigMap and some bind mounts. New content counts
// once two polls agree, even when asked, so that a file caught half written is not taken for the new settings.
func (l Loaded) Watch(ctx context.Context, from Sources, asked <-chan struct{}, loaded func(Loaded, error)) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for polled, reported, due := l.read, l.read, false; ; {
		settled := reported
		select {
		case <-ctx.Done():
			return
		case <-asked:
			due = true
		case <-ticker.C:
			previous := polled
			if polled = snapshot(l.File); polled == previous {
				settled = polled
			}
		}
		if !due && settled == reported {
			continue
		}
		if next, err := Load(from); next.read == settled {
			reported, due = settled, false
			loaded(next, err)
		}
	}
}

type fileState struct {
	content  string
	readable bool
}

func snapshot(path string) fileState {
	if path == "" {
		return fileState{}
	}
	content, err := readFile(path)
	return fileState{string(content), err == nil}
}
