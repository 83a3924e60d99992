package body_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"loopproxy/internal/body"
	"loopproxy/internal/memory"
)

const (
	mebibyte = 1 << 20
	secret   = "what the user said "
)

func history(n int) []byte {
	return bytes.Repeat([]byte(secret+strconv.Itoa(n)), mebibyte/len(secret))[:mebibyte]
}

// parkMany keeps more bodies than the budget could hold as they are.
func parkMany(t *testing.T, budget *memory.Budget, store *body.Store) []*body.Kept {
	budget.SetLimit(16 * mebibyte)
	all := make([]*body.Kept, 20)
	for n := range all {
		share := budget.Share()
		read, err := body.Read(bytes.NewReader(history(n)), mebibyte, mebibyte, &share, time.Now())
		if err != nil {
			t.Fatalf("body %d: %v", n, err)
		}
		all[n] = store.Keep(read, share)
		all[n].Park()
		synctest.Wait()
	}
	return all
}

func TestParkedBodiesComeBackWholeAndFreeTheirShare(t *testing.T) {
	for name, dir := range map[string]string{"in files": t.TempDir(), "with no folder": filepath.Join(t.TempDir(), "missing")} {
		t.Setenv("TMPDIR", dir)
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var budget memory.Budget
				var store body.Store
				for n, kept := range parkMany(t, &budget, &store) {
					if got, err := kept.Load(); err != nil || !bytes.Equal(got, history(n)) {
						t.Errorf("body %d came back changed: %v", n, err)
					}
					kept.Close()
				}
				if whole := budget.Share(); !whole.Resize(16*mebibyte) || store.PackedBytes() != 0 {
					t.Error("memory is still charged after all were closed")
				}
			})
		})
	}
}

func TestNoConversationCanBeReadOnDisk(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	synctest.Test(t, func(t *testing.T) {
		var store body.Store
		for _, kept := range parkMany(t, &memory.Budget{}, &store) {
			defer kept.Close()
		}
		open, _ := filepath.Glob("/proc/self/fd/*")
		if open == nil || store.PackedBytes() > 0 {
			t.Skip("needs Linux, with a temporary folder on disk")
		}
		files := 0
		for _, fd := range open {
			if name, _ := os.Readlink(fd); filepath.Dir(name) == dir {
				if content, _ := os.ReadFile(fd); len(content) != mebibyte || bytes.Contains(content, []byte(secret)) {
					t.Errorf("%s has %d bytes, or can be read", name, len(content))
				}
				files++
			}
		}
		if named, _ := os.ReadDir(dir); files == 0 || len(named) > 0 {
			t.Errorf("%d files are open and %d have a name; want some and none", files, len(named))
		}
	})
}

func TestAReadWaitsForMemoryOnlyWhileThatCanHelp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budget memory.Budget
		budget.SetLimit(2 * mebibyte)
		other := budget.Share()
		other.Resize(mebibyte)
		time.AfterFunc(time.Second, func() { other.Resize(0) })
		for _, c := range []struct {
			size           int
			patience, took time.Duration
			want           error
		}{
			{2 * mebibyte, time.Minute, 0, body.ErrNeverFits},
			{mebibyte, time.Second / 2, time.Second / 2, body.ErrNoMemory},
			{mebibyte, time.Minute, time.Second / 2, nil},
		} {
			share, start := budget.Share(), time.Now()
			_, err := body.Read(bytes.NewReader(make([]byte, c.size)), int64(c.size), 4*mebibyte, &share, start.Add(c.patience))
			if took := time.Since(start).Truncate(time.Second / 10); err != c.want || took != c.took { //nolint:errorlint // it is not wrapped
				t.Errorf("%d bytes: got %v after %s, want %v after %s", c.size, err, took, c.want, c.took)
			}
			share.Resize(0)
		}
	})
}

func TestABodyOfUnknownLengthFitsJustWhenADeclaredOneDoes(t *testing.T) {
	var budget memory.Budget
	budget.SetLimit(mebibyte)
	most := int(budget.ForArrivals())
	for size, want := range map[int]error{most - 1: nil, most: nil, most + 1: body.ErrNeverFits} {
		for _, declared := range []int{size, -1} {
			share, sent := budget.Share(), history(0)[:size]
			source := bytes.NewReader(sent)
			read, err := body.Read(source, int64(declared), 4*mebibyte, &share, time.Now())
			if rest, _ := io.ReadAll(source); !errors.Is(err, want) || !bytes.Equal(append(read, rest...), sent) {
				t.Errorf("%d bytes declared as %d: read %d with error %v, want %v", size, declared, len(read), err, want)
			}
			share.Resize(0)
		}
	}
}

func TestRetriesTakeTurnsWithinTheBudget(t *testing.T) {
	for name, dir := range map[string]string{"in files": t.TempDir(), "with no folder": filepath.Join(t.TempDir(), "missing")} {
		t.Setenv("TMPDIR", dir)
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const resident, room = 8, 3
				var budget memory.Budget
				all := parkMany(t, &budget, &body.Store{})
				budget.SetLimit((resident+room)*mebibyte + mebibyte/2)
				var sending atomic.Int64
				var retries sync.WaitGroup
				for _, kept := range all[resident+1:] {
					retries.Go(func() {
						kept.Unpark()
						if n := sending.Add(1); n > room+1 {
							t.Errorf("%d bodies are in memory, with room for %d and one more", n, room)
						}
						time.Sleep(time.Minute)
						sending.Add(-1)
						kept.Park()
					})
				}
				synctest.Wait()
				start := time.Now()
				if all[resident].Borrow()(); time.Since(start) > 0 || sending.Load() != room+1 {
					t.Errorf("a look at a body waited %s behind %d retries", time.Since(start), sending.Load())
				}
				retries.Wait()

				budget.SetLimit(0)
				for _, kept := range all { // a retry that is never sent must not hold up the next
					kept.Unpark()
					kept.Close()
				}
				budget.SetLimit(mebibyte)
				if whole := budget.Share(); !whole.Resize(mebibyte) {
					t.Error("memory is still charged after all were closed")
				}
			})
		})
	}
}
