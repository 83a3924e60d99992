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
		from := Sources{File: path}
		go mustLoad(t, from).Watch(t.Context(), from, nil, func(Loaded, error) { changes.Add(1) })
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

func TestWatch_AskedWaitsOnlyForAFileThatIsChanging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from := Sources{File: writeFile(t, "c.yaml", "mode: off\nending: error")}
		asked, loads := make(chan struct{}), make(chan Loaded, 10)
		go mustLoad(t, from).Watch(t.Context(), from, asked, func(l Loaded, _ error) { loads <- l })
		asked <- struct{}{}
		if synctest.Wait(); len(loads) != 1 {
			t.Fatalf("an unchanged file was loaded %d times at once", len(loads))
		}
		<-loads
		time.Sleep(pollInterval / 2)
		for _, content := range []string{"", "mode: observe\n", "mode: observe\nending: error"} {
			if err := os.WriteFile(from.File, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			asked <- struct{}{}
			time.Sleep(pollInterval)
		}
		time.Sleep(5 * pollInterval)
		if l := <-loads; len(loads) > 0 || l.Mode != ModeObserve || l.Ending != EndingError {
			t.Errorf("got %s and %s, and %d more loads; want only the finished file", l.Mode, l.Ending, len(loads))
		}
	})
}
