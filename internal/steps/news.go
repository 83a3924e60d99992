package steps

import "slices"

// endsInNews reports whether the last step has an action unlike every earlier one, as most do. Such a
// step needs no verdict, and to show it only the few steps with a result of as many spaces are read.
func (f *Finder) endsInNews(spans []span) bool {
	if len(spans) == 0 || !spans[len(spans)-1].hasCall {
		return false
	}
	lasts := map[uint32]bool{}
	for spaces := range spans[len(spans)-1].spaces {
		lasts[spaces] = true
	}
	var alike []span
	for _, s := range spans {
		for spaces := range s.spaces {
			if lasts[spaces] {
				alike = append(alike, s)
				break
			}
		}
	}
	steps, earlier := f.read(alike), newTurn(0, len(alike))
	for _, s := range steps[:len(steps)-1] {
		earlier.now++
		earlier.remember(s.actions)
	}
	return slices.ContainsFunc(steps[len(steps)-1].actions, func(a action) bool { return earlier.recall(a).times == 1 })
}

// spaces yields those of each result, and 0 if a call has none.
func (s span) spaces(yield func(uint32) bool) {
	unanswered := 0
	for _, item := range s.items {
		unanswered += len(item.Calls) - len(item.Results)
		for _, result := range item.Results {
			if !yield(result.Spaces) {
				return
			}
		}
	}
	if unanswered > 0 {
		yield(0)
	}
}
