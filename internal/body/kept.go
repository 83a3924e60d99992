package body

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"loopproxy/internal/memory"
)

const (
	// MinParkedBytes is the size below which a body costs less than its connections do.
	MinParkedBytes = 32 << 10
	// This much stays as it is, so that a proxy with one user does no work for a retry that hardly ever comes.
	maxResidentBytes = 8 << 20
	maxFileBytes     = 4 << 30
)

// Store keeps bodies for a retry: a few as they are, the others in encrypted files, or compressed
// where no file can be written.
type Store struct {
	resident, inFiles, packed atomic.Int64
	// When the budget is full, one body at a time may still come back for each purpose, so that no wait is for ever.
	toRead, toSend sync.Mutex
}

// PackedBytes returns the memory that compressed bodies take.
func (s *Store) PackedBytes() int64 { return s.packed.Load() }

// Keep takes over a body, and the share that it is charged to.
func (s *Store) Keep(body []byte, share memory.Share) *Kept {
	return &Kept{store: s, bytes: body, length: len(body), share: share}
}

// Kept is a body that a retry may need.
type Kept struct {
	store  *Store
	length int

	mu    sync.Mutex
	share memory.Share
	// bytes is the body, compressed if packed is set, unless it is in the file.
	bytes  []byte
	packed bool
	file   *sealedFile
	// counter has been given size, once the body has its place.
	counter *atomic.Int64
	size    int64
	// lent is what the share has for copies that are in use.
	lent int
	// endSending gives back what Unpark took.
	endSending func()
}

// Park says that the body has been sent. It may then be moved, off the caller's goroutine.
func (k *Kept) Park() {
	k.giveBackSent()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.counter == nil && len(k.bytes) >= MinParkedBytes && !k.count(&k.store.resident, maxResidentBytes) {
		go k.move()
	}
}

// count adds the body to a counter, and reports whether that stays within a limit.
func (k *Kept) count(counter *atomic.Int64, limit int64) bool {
	if k.counter != nil {
		k.counter.Add(-k.size)
	}
	k.counter, k.size = counter, int64(len(k.bytes))
	return counter.Add(k.size) <= limit
}

func (k *Kept) move() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.bytes == nil {
		return
	}
	if k.count(&k.store.inFiles, maxFileBytes) {
		k.file, _ = seal(k.bytes) // a root that is read-only or a disk that is full is no fault
	}
	if k.file != nil {
		k.bytes = nil
	} else {
		k.bytes, k.packed = bytes.Clone(compressor().EncodeAll(k.bytes, nil)), true
		k.count(&k.store.packed, 0)
	}
	k.share.Resize(len(k.bytes) + k.lent)
}

// Load returns the body, which must not be changed. Borrow or Unpark finds the room for it.
func (k *Kept) Load() ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.file != nil:
		return k.file.read()
	case k.packed:
		return decompressor().DecodeAll(k.bytes, nil)
	}
	return k.bytes, nil
}

// Close lets go of the body.
func (k *Kept) Close() {
	k.giveBackSent()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.file != nil {
		k.file.close()
	}
	if k.bytes, k.file, k.packed = nil, nil, false; k.counter != nil {
		k.count(k.counter, 0)
	}
	k.share.Resize(k.lent)
}

// Their options are constants, so neither can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)
