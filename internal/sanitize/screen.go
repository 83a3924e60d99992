package sanitize

import (
	"bytes"
	"encoding/binary"

	"loopproxy/internal/detect"
)

// The detector would take several times as long over a new history as the rest of the request does.
// The screen spares it the texts that plainly do not repeat. Where the screen errs, a loop stays.
const (
	// The screen notes every stride-th word of eight bytes, and looks up stride words in a row in each block.
	stride, blockBytes, wordBytes = 4, 32, 8
	slotBits                      = 13
	// maxScreened is the most text whose words fit the slots well.
	maxScreened = 16 << 10
	// maxSymbols is fewer than a flood of emoji or marks has, which need not repeat.
	maxSymbols = 150
)

// leastBlocks is how many blocks on end must look familiar, by channel: about half of the shortest loop.
var leastBlocks = [...]int{detect.Reasoning: 5, detect.Text: 10, detect.ToolArgs: 10}

// mayLoop is false for text in which the detector would find nothing.
func mayLoop(text []byte, channel detect.Channel) bool {
	if isTooShortToLoop(text, channel) {
		return false
	}
	return len(text) > maxScreened || hasFamiliarRun(text, leastBlocks[channel]) || countSymbols(text) > maxSymbols
}

func isTooShortToLoop(text []byte, channel detect.Channel) bool {
	return len(text) < leastBlocks[channel]*blockBytes
}

func hasFamiliarRun(text []byte, blocks int) bool {
	var seen [1 << slotBits]uint16
	level := 0
	for ; len(text) >= blockBytes+wordBytes; text = text[blockBytes:] {
		block, familiar := (*[blockBytes + wordBytes]byte)(text), false
		for at := range blockBytes / stride {
			slot, tag := hashWord(block[at*stride:])
			if at == blockBytes/stride-1 {
				familiar = seen[slot] == tag
			}
			seen[slot] = tag
		}
		for at := range stride - 1 {
			slot, tag := hashWord(block[blockBytes-stride+1+at:])
			familiar = familiar || seen[slot] == tag
		}
		if !familiar {
			level = max(0, level-2)
		} else if level++; level == blocks {
			return true
		}
	}
	return false
}

// hashWord takes all ASCII digits, marks and blanks for one, so that a count looks like a repetition.
func hashWord(text []byte) (slot uint64, tag uint16) {
	word := binary.LittleEndian.Uint64(text)
	others := ^(word | word<<1) & 0x8080808080808080
	hash := (word &^ (others - others>>7)) * 0x9e3779b97f4a7c15
	return hash >> (64 - slotBits), uint16(hash>>(48-slotBits)) | 1
}

// countSymbols counts by their first byte the characters in Unicode's ranges of symbols and emoji.
func countSymbols(text []byte) (count int) {
	for _, first := range [...]byte{0xc2, 0xe2, 0xef, 0xf0} {
		count += bytes.Count(text, []byte{first})
	}
	return count
}
