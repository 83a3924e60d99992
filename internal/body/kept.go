package body

import "loopproxy/internal/memory"

// Kept is a body that a retry may need.
type Kept struct {
	bytes []byte
	share memory.Share
}

// Keep takes over a body, and the share that it is charged to.
func Keep(bytes []byte, share memory.Share) *Kept { return &Kept{bytes: bytes, share: share} }

// Load returns the body, which must not be changed.
func (k *Kept) Load() ([]byte, error) { return k.bytes, nil }

// Close lets go of the body.
func (k *Kept) Close() {
	k.bytes = nil
	k.share.Resize(0)
}
