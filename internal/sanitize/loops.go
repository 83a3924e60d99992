package sanitize

import (
	"slices"

	"loopproxy/internal/detect"
)

// withoutLoops moves what is to be kept of text to its front, and returns that.
func (s *scrubber) withoutLoops(text []byte, channel detect.Channel) []byte {
	if channel == detect.Reasoning && s.hasFillers(text) && !s.isSpared(text) {
		text = s.withoutFillers(text)
		s.scrubs.Loops++
	}
	loops := s.findLoops(text, channel)
	s.scrubs.Loops += len(loops)
	if !slices.ContainsFunc(loops, isLoose) {
		return cutOut(text, loops)
	}
	text = s.withoutRepeats(text, loops)
	return cutOut(text, s.findLoops(text, channel))
}

// findLoops returns what the guard would have cut.
func (s *scrubber) findLoops(text []byte, channel detect.Channel) []detect.Span {
	options := s.options.Detect[channel]
	if options.UnitRepeats < 2 && !mayLoop(text, channel) {
		return nil
	}
	options.Prompt = s.askPrompt
	return detect.Find(channel, text, options)
}

// isSpared reports whether the fillers in reasoning fall under a rule that is off.
func (s *scrubber) isSpared(text []byte) bool {
	options := s.options.Detect[detect.Reasoning]
	off := options.Disabled[detect.Reasoning]
	options.Disabled = [3]detect.RuleSet{}
	return off.Has(detect.SparseRepeat) ||
		off != 0 && slices.ContainsFunc(detect.Find(detect.Reasoning, text, options), func(loop detect.Span) bool { return off.Has(loop.Rule) })
}

// isLoose reports whether a loop may have real sentences among those that repeat.
func isLoose(loop detect.Span) bool {
	return loop.Rule == detect.SentenceRecycle || loop.Rule == detect.SparseRepeat || loop.Rule == detect.CharCollapse
}

// withoutRepeats cuts out loops, but keeps of a loose one each sentence that is new.
func (s *scrubber) withoutRepeats(text []byte, loops []detect.Span) []byte {
	clear(s.seen)
	out, at := text[:0], 0
	for _, loop := range loops {
		for sentence := range sentences(text[at:loop.Start]) {
			s.isNew(sentence)
		}
		out, at = append(out, text[at:loop.Start]...), loop.End
		if !isLoose(loop) {
			continue
		}
		for sentence := range sentences(text[loop.Start:loop.End]) {
			if s.isNew(sentence) && isWorded(sentence) {
				out = append(out, sentence...)
			}
		}
	}
	return append(out, text[at:]...)
}

func cutOut(text []byte, loops []detect.Span) []byte {
	if len(loops) == 0 {
		return text
	}
	out, at := text[:0], 0
	for _, loop := range loops {
		out, at = append(out, text[at:loop.Start]...), loop.End
	}
	return append(out, text[at:]...)
}
