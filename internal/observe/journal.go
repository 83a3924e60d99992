package observe

import (
	"slices"
	"sync"

	"loopproxy/internal/receipt"
)

// storiesPerOutcome is a quota for each, so that a run of recoveries cannot push a failure off the page.
const storiesPerOutcome = 25

// journal remembers the latest stories. Its zero value is ready for use.
type journal struct {
	mu       sync.Mutex
	revision uint64
	// stories are in the order of their last change. One that is stored is never changed.
	stories []story
}

// note records the state of a request, in place of what was known of it.
func (j *journal) note(r *receipt.Receipt, outcome receipt.Outcome) {
	if !isNotable(r) {
		return
	}
	s := storyOf(r, outcome)

	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.stories, func(old story) bool { return old.has(r.ID) || old.has(r.Resumes) }); i >= 0 {
		s.follow(j.stories[i])
		j.stories = slices.Delete(j.stories, i, i+1)
	}
	j.stories = slices.DeleteFunc(j.stories, s.supersedes)
	j.makeRoom(outcome)
	j.revision++
	s.Revision = j.revision
	j.stories = append(j.stories, s)
}

func (j *journal) makeRoom(outcome receipt.Outcome) {
	alike := 0
	for i, s := range slices.Backward(j.stories) {
		if alike += oneIf(s.Outcome == outcome); alike == storiesPerOutcome {
			j.stories = slices.Delete(j.stories, i, i+1)
			return
		}
	}
}

// read returns a copy, which is never nil.
func (j *journal) read() []story {
	j.mu.Lock()
	defer j.mu.Unlock()
	return append([]story{}, j.stories...)
}

func (s story) has(id string) bool {
	return slices.ContainsFunc(s.Requests, func(r request) bool { return r.ID == id })
}

// follow makes a story of one request the latest part of an earlier story. The end of a request that was
// handed back can be reported after the agent has asked again, and then changes nothing but its own part.
func (s *story) follow(earlier story) {
	part, requests := s.Requests[0], slices.Clone(earlier.Requests)
	switch i := slices.IndexFunc(requests, func(r request) bool { return r.ID == part.ID }); {
	case i < 0:
		requests = append(requests, part)
	case i < len(requests)-1:
		*s = earlier
		fallthrough
	default:
		requests[i] = part
	}
	s.Time, s.Requests = earlier.Time, requests
}

// supersedes keeps a stuck turn to one entry, though each of its steps is a request.
func (s story) supersedes(old story) bool {
	if s.Steps == nil || old.Steps == nil || s.conversation != old.conversation || s.model != old.model {
		return false
	}
	return old.Steps.Action != stepsStopped && old.Steps.Rounds <= s.Steps.Rounds && old.Failure == nil && len(old.private().Excerpts) == 0
}
