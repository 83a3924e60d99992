package body

import (
	"sync"
	"time"

	"loopproxy/internal/memory"
)

// Borrow waits for room to load the body for a moment. It never waits for an upstream.
func (k *Kept) Borrow() (giveBack func()) { return k.borrow(&k.store.toRead) }

// Unpark waits for room to load the body and send it again, and has that room until Park or Close.
func (k *Kept) Unpark() {
	k.giveBackSent()
	giveBack := k.borrow(&k.store.toSend)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.endSending = giveBack
}

func (k *Kept) giveBackSent() {
	k.mu.Lock()
	giveBack := k.endSending
	k.endSending = nil
	k.mu.Unlock()
	if giveBack != nil {
		giveBack()
	}
}

func (k *Kept) borrow(overdraft *sync.Mutex) (giveBack func()) {
	size := k.copySize()
	for !k.lend(size) {
		if overdraft.TryLock() {
			return overdraft.Unlock
		}
		time.Sleep(memory.Pause)
	}
	return func() { k.lend(-size) }
}

// copySize is the memory that Load takes.
func (k *Kept) copySize() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.file == nil && !k.packed {
		return 0
	}
	return k.length
}

func (k *Kept) lend(size int) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if size != 0 && !k.share.Resize(len(k.bytes)+k.lent+size) {
		return false
	}
	k.lent += size
	return true
}
