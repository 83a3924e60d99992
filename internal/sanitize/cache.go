package sanitize

import (
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
)

// key holds all that a finding depends on, and leaves zero what it does not.
type key struct {
	items, prompt dialect.Digest
	settings      [3]uint64
	scrub, isCopy bool
}

// finding is what a passage holds. Findings are shared and never change.
type finding struct {
	changes []change
	scrubs  receipt.Scrubs
	cuts    int
	// reasoning is a hash of the scrubbed reasoning, if that is too long to be the same by chance.
	reasoning    uint64
	hasReasoning bool
}

// change is new JSON for an item of a passage, or nil to remove it.
type change struct {
	item int
	with rawjson.Value
	// isEmpty is set for a message that is valid but says nothing.
	isEmpty bool
}

var (
	nothing = &finding{}
	// askPrompt stands for findings that are kept under a key with the prompt.
	askPrompt = &finding{}
)

func (f *finding) weight() uint32 {
	const entryBytes, changeBytes = 320, 40
	weight := entryBytes
	for _, c := range f.changes {
		weight += changeBytes + cap(c.with)
	}
	return uint32(weight)
}

func hashSettings(options Options) (hashes [3]uint64) {
	for channel, settings := range options.Detect {
		disabled := settings.Disabled[channel]
		clear(settings.Disabled[:])
		hashes[channel] = xxh3.HashString(fmt.Sprint(settings, disabled, options.Signed && dialect.Channel(channel) == dialect.Reasoning))
	}
	return hashes
}

func join(a, b dialect.Digest) dialect.Digest {
	var both [32]byte
	for i, word := range [...]uint64{a.Hi, a.Lo, b.Hi, b.Lo} {
		binary.LittleEndian.PutUint64(both[8*i:], word)
	}
	return xxh3.Hash128(both[:])
}

func (h *history) keyOf(p *passage) key {
	k := key{scrub: p.scrub, isCopy: p.isCopy}
	for _, item := range h.Items[p.first:p.end] {
		if k.items = join(k.items, item.Digest); !p.scrub {
			continue
		}
		for _, part := range item.Parts {
			k.settings[part.Channel] = h.settings[part.Channel]
		}
		if k.settings[dialect.Text] != 0 { // text may open with reasoning in tags
			k.settings[dialect.Reasoning] = h.settings[dialect.Reasoning]
		}
		if len(item.Calls) > 0 {
			k.settings[dialect.ToolArgs] = h.settings[dialect.ToolArgs]
		}
	}
	return k
}

// recall returns nil for a passage that has not been seen.
func (h *history) recall(p *passage) *finding {
	k := h.keyOf(p)
	f, _ := h.findings.GetIfPresent(k)
	if f == askPrompt {
		k.prompt = join(p.prompt.digest, k.items) // never zero, even where the user has said nothing
		f, _ = h.findings.GetIfPresent(k)
	}
	return f
}

func (h *history) remember(p *passage, readPrompt bool) {
	k := h.keyOf(p)
	if readPrompt {
		h.findings.Set(k, askPrompt)
		k.prompt = join(p.prompt.digest, k.items)
	}
	h.findings.Set(k, p.finding)
}
