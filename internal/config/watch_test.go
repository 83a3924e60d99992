package config

import (
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatch_ReportsEachSettledChangeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeFile(t, "c.yaml", "mode: off")
		var changes atomic.Int32
		go mustLoad(t, Sources{File: path}).Watch(t.Context(), func() { changes.Add(1) })
		time.Sleep(pollInterval / 2)
		for _, step := range []struct {
			what, content string
			polls         time.Duration
			want          int32
		}{
			{"the same content", "mode: off", 5, 0},
			{"a half-written file", "", 1, 0},
			{"the finished file", "mode: observe", 5, 1},
			{"the first content again", "mode: off", 2, 2},
		} {
			if err := os.WriteFile(path, []byte(step.content), 0o600); err != nil {
				t.Fatal(err)
			}
			time.Sleep(step.polls * pollInterval)
			if got := changes.Load(); got != step.want {
				t.Errorf("after %s: %d changes, want %d", step.what, got, step.want)
			}
		}
	})
}
