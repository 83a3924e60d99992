package rig

import "github.com/klauspost/compress/zstd"

// System is the system message of every request. Without one, each server would supply its own.
const System = "You are a helpful assistant."

// EndsInRepetition judges a text without loopproxy's detector: its second half
// adds almost nothing to the compressed size of the first.
func EndsInRepetition(text string) bool {
	half := len(text) / 2
	added := len(zstd.EncodeTo(nil, []byte(text))) - len(zstd.EncodeTo(nil, []byte(text[:half])))
	// Prose adds about half a byte for each byte.
	return half >= 100 && added < half/5
}
