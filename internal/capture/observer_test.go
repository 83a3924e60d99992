package capture

import (
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"loopproxy/internal/receipt"
)

func TestObserver_SavesTheLastAttemptWhereTheSettingsNowSay(t *testing.T) {
	dir, inForce := t.TempDir(), ""
	core, logged := observer.New(zap.InfoLevel)
	o := NewObserver(func() (string, int64) { return inForce, 1 << 20 }, zap.New(core))
	r := &receipt.Receipt{ID: "r2", Resumes: "r1", Attempts: []receipt.Attempt{{Trips: []receipt.Trip{cutOf("first")}}}}
	o.AttemptEnded(r)

	inForce = dir
	r.Attempts = append(r.Attempts, receipt.Attempt{Trips: []receipt.Trip{cutOf("second")}})
	o.AttemptEnded(r)
	r.ID, r.Attempts[1].Trips[0] = "changed", cutOf("changed")
	o.Wait()

	files := filesIn(t, dir)
	if len(files) != 1 {
		t.Fatalf("saved %v", files)
	}
	content, _ := os.ReadFile(files[0])
	if !strings.Contains(string(content), `"request_id":"r2","resumes":"r1","attempt":2`) || !strings.Contains(string(content), `"text":"second"`) {
		t.Errorf("saved %s", content)
	}
	if logged.FilterField(zap.String("id", "r2")).FilterField(zap.String("file", files[0])).Len() != 1 {
		t.Errorf("logged %v", logged.All())
	}
}

func TestObserver_NeverWaitsForTheDisk(t *testing.T) {
	dir := t.TempDir()
	core, logged := observer.New(zap.WarnLevel)
	o := NewObserver(func() (string, int64) { return dir, 1 << 20 }, zap.New(core))
	o.store.mu.Lock()
	for range maxPending + 3 {
		o.AttemptEnded(&receipt.Receipt{Attempts: []receipt.Attempt{{Trips: []receipt.Trip{cutOf("a")}}}})
	}
	o.store.mu.Unlock()
	o.Wait()
	if saved, lost := len(filesIn(t, dir)), logged.FilterMessage(notSaved).Len(); saved != maxPending || lost != 3 {
		t.Errorf("%d saved and %d reported lost", saved, lost)
	}
}
