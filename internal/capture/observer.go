package capture

import (
	"sync"

	"go.uber.org/zap"

	"loopproxy/internal/receipt"
)

// maxPending bounds the text that waits in memory for a slow disk.
const maxPending = 64

// Settings returns the capture_dir and capture_max_bytes now in force. An empty dir saves nothing.
type Settings func() (dir string, maxBytes int64)

// Observer is a [receipt.Observer] that saves each trip, off the request's goroutine.
type Observer struct {
	settings Settings
	log      *zap.Logger
	store    store

	mu      sync.Mutex // guards pending
	pending int
	saved   *sync.Cond
}

// NewObserver returns an Observer that asks for its settings at each trip.
func NewObserver(settings Settings, log *zap.Logger) *Observer {
	o := &Observer{settings: settings, log: log}
	o.saved = sync.NewCond(&o.mu)
	return o
}

// Begun implements [receipt.Observer].
func (o *Observer) Begun(*receipt.Receipt) {}

// Done implements [receipt.Observer].
func (o *Observer) Done(*receipt.Receipt) {}

// AttemptEnded implements [receipt.Observer].
func (o *Observer) AttemptEnded(r *receipt.Receipt) {
	from := origin{RequestID: r.ID, Resumes: r.Resumes, Attempt: len(r.Attempts), Model: r.Model, Dialect: r.Dialect}
	for _, trip := range r.Attempts[len(r.Attempts)-1].Trips {
		dir, maxBytes := o.settings()
		if dir == "" {
			return
		}
		log := o.log.With(zap.String("id", from.RequestID), zap.Int("attempt", from.Attempt))
		if !o.reserve() {
			log.Warn(notSaved, zap.String("error", "too many are waiting for the disk"))
			continue
		}
		go func() {
			defer o.release()
			if path, err := o.store.save(dir, maxBytes, from, trip); err != nil {
				log.Warn(notSaved, zap.Error(err))
			} else {
				log.Info("saved the cut attempt", zap.String("file", path))
			}
		}()
	}
}

const notSaved = "the cut attempt was not saved"

// Wait returns once no write is pending.
func (o *Observer) Wait() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.pending > 0 {
		o.saved.Wait()
	}
}

func (o *Observer) reserve() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pending == maxPending {
		return false
	}
	o.pending++
	return true
}

func (o *Observer) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending--
	o.saved.Broadcast()
}
