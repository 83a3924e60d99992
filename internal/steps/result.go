package steps

import (
	"bytes"
	"slices"

	"loopproxy/internal/rawjson"
)

// result is what a tool gave. No hash of it has its clocks.
type result struct {
	exact uint64
	// unechoed leaves out the numbers that the call had, and shape all that do not measure progress.
	unechoed, shape uint64

	failed bool
	// pending is set if it says that something is still under way.
	pending bool
}

// readResult takes a string, an array of blocks, or any other value as it is.
func readResult(content rawjson.Value, callNumbers []uint64) result {
	text := []byte(content)
	if content.IsString() || content.IsArray() {
		text = content.AppendText(make([]byte, 0, len(content)))
	}
	for block := range content.Elements() {
		text = append(block.Get("text").AppendText(text), '\n')
	}
	r, attachments := resultOf(text, callNumbers), attachmentsOf(content)
	r.exact, r.unechoed, r.shape = r.exact+attachments, r.unechoed+attachments, r.shape+attachments
	return r
}

// attachmentsOf hashes the blocks, such as images, that are neither text nor a result. It is 0 if there are none.
func attachmentsOf(content rawjson.Value) (sum uint64) {
	for block := range content.Elements() {
		if !block.IsObject() {
			sum = mix(sum, hash(block))
		} else if block.Get("text").IsString() || block.Get("type").Is("tool_result") {
			continue
		}
		for key, value := range block.Members() {
			if string(key) != "cache_control" { // which moves to the last block at each step
				sum = mix(sum, hash(value))
			}
		}
	}
	return sum
}

func resultOf(text []byte, callNumbers []uint64) result {
	var r result
	done := 0
	for start, end := nextNumber(text, 0); start < len(text); start, end = nextNumber(text, done) {
		words := hash(text[done:start])
		r.exact, r.unechoed, r.shape = mix(r.exact, words), mix(r.unechoed, words), mix(r.shape, words)
		if done = clockEnd(text, start, end); done > start {
			continue
		}
		done = end
		number := hash(text[start:end])
		r.exact = mix(r.exact, number)
		if !slices.Contains(callNumbers, number) {
			r.unechoed = mix(r.unechoed, number)
		}
		if hasPrefix(text[end:], "%", " %", "/", " / ", " of ") {
			r.shape = mix(r.shape, number)
		}
	}
	words := hash(text[done:])
	r.exact, r.unechoed, r.shape = mix(r.exact, words), mix(r.unechoed, words), mix(r.shape, words)

	// A long result is content, which has its status at its head if it has one.
	const statusBytes, headBytes = 2048, 256
	if len(text) > statusBytes {
		text = text[:headBytes]
	}
	opening := bytes.ToLower(text)
	r.failed = saysFailed(opening[:min(len(opening), headBytes)])
	r.pending = saysPending(opening)
	return r
}

func saysFailed(text []byte) bool {
	return contains(text, "error:", "_error>", "exception:", "fatal:", "traceback (", "错误", "失败") ||
		hasWord(text, nil, "failed to", "not found", "no such", "denied", "invalid", "cannot", "could not", "unable to", "no replacement")
}

func saysPending(text []byte) bool {
	// "running" is a state at the end of a phrase, and not in "running 3 tests".
	endsPhrase := func(rest []byte) bool {
		return len(rest) == 0 || bytes.ContainsAny(rest[:1], "\"',.;<|)]\t\r\n\\") || hasPrefix(rest, "  ", " (", " -", " |", " for ")
	}
	return hasWord(text, endsPhrase, "running", "pending", "queued", "waiting", "processing", "building", "starting", "deploying", "provisioning", "creating",
		"initializing", "terminating") ||
		hasWord(text, nil, "in progress", "in_progress", "in-progress", "inprogress", "not ready", "not_ready", "not yet", "still running",
			"process running", "no new output", "please wait", "eta", "seconds remaining", "minutes remaining", "seconds left", "minutes left",
			"s remaining", "s left", "time remaining", "time left", "containercreating", "podinitializing") ||
		contains(text, "进行中", "运行中", "处理中", "排队", "等待", "剩余时间")
}
