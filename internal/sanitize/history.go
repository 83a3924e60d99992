package sanitize

import (
	"slices"
	"sync"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
)

// history is one request under review.
type history struct {
	*Sanitizer
	*dialect.Request
	options Options
	// settings has a hash of the options that bear on each channel.
	settings [3]uint64
}

func (s *Sanitizer) newHistory(request *dialect.Request, options Options) *history {
	return &history{s, request, options, hashSettings(options)}
}

// passage is what is scrubbed as a whole: an item of the assistant, with those ahead of it that hold only reasoning.
type passage struct {
	first, end int // its items
	reply      int
	recent     bool
	// scrub is unset where markers are only counted.
	scrub bool
	// isCopy is set if its reasoning has come twice just before it.
	isCopy  bool
	prompt  *prompt
	finding *finding
}

// prompt is what the user had said when a passage was written.
type prompt struct {
	digest dialect.Digest
	text   func() []byte
}

// passages also reports whether the user has switched the guard off for the turn under way.
func (h *history) passages() (passages []passage, off bool) {
	replies := h.Replies()
	passages = make([]passage, 0, len(replies))
	said, next := &prompt{text: func() []byte { return nil }}, 0
	readUserUpTo := func(end int) {
		for ; next < end; next++ {
			if item := h.Items[next]; item.Role == dialect.User {
				before := next + 1
				said = &prompt{join(said.digest, item.Digest), sync.OnceValue(func() []byte { return h.Prompt(before, detect.MaxPromptBytes) })}
				off = off || h.options.HonourOff && h.saysOff(item)
			}
		}
	}
	for n, reply := range replies {
		readUserUpTo(reply.First)
		p := passage{first: reply.First, reply: n, recent: n >= len(replies)-recentReplies, prompt: said}
		for ; p.first < reply.End; p.first = p.end {
			for p.end = p.first + 1; p.end < reply.End && isOnlyReasoning(h.Items[p.end-1]); {
				p.end++
			}
			isPrefill := h.Prefilled && p.end == len(h.Items)
			if p.scrub = h.options.Scrub && !off && !isPrefill; (h.options.Scrub || p.recent) && !isShortCall(h.Items[p.first]) {
				passages = append(passages, p)
			}
		}
		off = off && reply.HasCall // an answer without a call ends the turn
	}
	readUserUpTo(len(h.Items))
	return passages, off
}

// isShortCall reports whether an item has nothing that could be scrubbed, so that it need not even be looked up.
func isShortCall(item dialect.Item) bool {
	return len(item.Parts) == 0 && isTooShortToLoop(item.Raw, detect.ToolArgs)
}

func isOnlyReasoning(item dialect.Item) bool {
	return len(item.Calls) == 0 && len(item.Parts) > 0 &&
		!slices.ContainsFunc(item.Parts, func(part dialect.Part) bool { return part.Channel != dialect.Reasoning })
}

var userSaysOff = &finding{}

func (h *history) saysOff(item dialect.Item) bool {
	const lineBytes = 1 << 10
	k := key{items: item.Digest}
	f, seen := h.findings.GetIfPresent(k)
	if !seen {
		f = nothing
		var ends [2*lineBytes + 8]byte
		for _, part := range item.Parts {
			if marker.SaysOff(item.Raw.At(part.Span).AppendEnds(ends[:0], lineBytes)) {
				f = userSaysOff
			}
		}
		h.findings.Set(k, f)
	}
	return f == userSaysOff
}

// examine gives each passage that lacks one its finding.
func (h *history) examine(passages []passage) {
	var unseen []*passage
	for i := range passages {
		if p := &passages[i]; p.finding == nil {
			if p.finding = h.recall(p); p.finding == nil {
				unseen = append(unseen, p)
			}
		}
	}
	dialect.ForEach(len(unseen), func(i int) {
		p := unseen[i]
		var readPrompt bool
		p.finding, readPrompt = h.edit(p)
		h.remember(p, readPrompt)
	})
}

// examineCopies finds reasoning that is copied from message to message. One copy is healthy:
// gateways split a turn in two, and give each half the reasoning.
func (h *history) examineCopies(passages []passage) {
	var previous uint64
	previousReply, copies := 0, 0
	for i := range passages {
		p := &passages[i]
		f := p.finding
		if !f.hasReasoning {
			continue
		}
		if copies++; f.reasoning == 0 || f.reasoning != previous || p.reply-previousReply > 1 {
			copies = 0
		}
		if p.scrub && copies > 1 {
			p.isCopy, p.finding = true, nil
		}
		previous, previousReply = f.reasoning, p.reply
	}
	h.examine(passages)
}
