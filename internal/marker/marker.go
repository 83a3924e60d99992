// Package marker holds every word that the proxy puts into a conversation,
// and the grammar by which it knows its own words again.
//
// Clients store markers and notices, so every form that was ever released must stay readable.
package marker

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproxy/internal/receipt"
)

// Opening is how all our words begin.
const Opening = "[loopproxy"

// Cut describes a marker. Cause is a fuse. Retry counts from 1, and is 0 if none follows.
type Cut struct {
	Language Language
	Cause    string
	Retry    int
}

var causeWording = map[string][2]string{
	receipt.FuseLoop:       {"The model began to repeat itself and was stopped here.", "模型开始不断重复，已在此处中断。"},
	receipt.FuseTimeout:    {"The model was thinking without progress and was stopped here.", "模型长时间思考却没有进展，已在此处中断。"},
	receipt.FuseVolume:     {"The model's thinking grew too long and was stopped here.", "模型的思考过长，已在此处中断。"},
	receipt.FuseHardCap:    {"The output grew too long and was stopped here.", "输出过长，已在此处中断。"},
	receipt.FuseEmpty:      {"The model ended without an answer.", "模型没有给出回答就结束了。"},
	receipt.FuseLeakedCall: {"The model wrote a tool call as text, so it did not run.", "模型把工具调用写成了文字，调用没有执行。"},
	receipt.FuseStall:      {"The model stopped responding here.", "模型在此处停止了响应。"},
}

func (c Cut) words() string {
	words := c.Language.pick("The model was stopped here.", "模型的输出已在此处中断。")
	if wording, known := causeWording[c.Cause]; known {
		words = wording[c.Language]
	}
	if c.Retry > 0 {
		words += c.Language.pick(" Trying again.", "正在重试。")
	}
	return words
}

// After returns what to append to text, whose last stub bytes are loop: the line that closes
// a code fence, if one is given, and the marker as a paragraph of its own, without a line end.
//
// The marker ends in six hex digits of checksum, and then in how many characters ahead of it are
// not healthy text. Neither takes notice of white space, which clients trim and convert.
func (c Cut) After(text []byte, stub int, closing string) string {
	var lead strings.Builder
	breaks := len(text) - len(bytes.TrimRight(text, "\n"))
	if closing != "" {
		if breaks == 0 {
			lead.WriteByte('\n')
		}
		lead.WriteString(closing + "\n\n")
	} else if len(text) > 0 {
		lead.WriteString("\n\n"[min(breaks, 2):])
	}
	head := Opening + ": " + c.words() + " #"
	sum := checksumOf([]byte(head))
	_, closingChars := sum.addBackward([]byte(closing), len(closing))
	_, stubChars := sum.addBackward(text[len(text)-stub:], stub)
	sum.addBackward(text[:len(text)-stub], anchorChars)
	chars, count := closingChars+stubChars, ""
	if chars > 0 {
		count = strconv.FormatInt(int64(chars), 16)
	}
	return fmt.Sprintf("%s%s%06x%s]", lead.String(), head, sum.short(chars), count)
}

// anchorChars of the text ahead of the stub enter the checksum, so that even a
// marker with no stub matches only where it was written.
const anchorChars = 12

// Seal makes a notice of one line of text.
func Seal(text string) string {
	line := Opening + "] " + text
	return fmt.Sprintf("%s #%08x", line, checksumOf([]byte(line)))
}

type checksum uint32

func checksumOf(text []byte) checksum { return checksum(0).with(text) }

func (c checksum) with(text []byte) checksum {
	return checksum(crc32.Update(uint32(c), crc32.IEEETable, text))
}

// short is what a marker shows. It covers the length of the stub too.
func (c checksum) short(stub int) checksum { return (c ^ checksum(stub)) & 0xffffff }

// addBackward adds at most limit characters from the end of text, passing over white space.
// It returns the text ahead of them, and how many there were.
func (c *checksum) addBackward(text []byte, limit int) (rest []byte, chars int) {
	for ; chars < limit; chars++ {
		if text = bytes.TrimRightFunc(text, unicode.IsSpace); len(text) == 0 {
			break
		}
		r, size := utf8.DecodeLastRune(text)
		text = text[:len(text)-size]
		*c = c.with([]byte(string(r))) // an invalid byte reaches the client as U+FFFD
	}
	return text, chars
}

// SaysOff reports whether the first or last line of a user's text is
// "loopproxy: off".
func SaysOff(text []byte) bool {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	first, _, _ := bytes.Cut(text, []byte{'\n'})
	return offLine.Match(first) || offLine.Match(text[bytes.LastIndexByte(text, '\n')+1:])
}

// A Chinese keyboard types the wide colon.
var offLine = regexp.MustCompile(`(?i)^\s*loopproxy\s*[:：]\s*off\s*$`)
