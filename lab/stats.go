package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// share counts how many of some trials were hits.
type share struct{ hits, trials int }

func (s *share) add(hit bool) {
	s.trials++
	if hit {
		s.hits++
	}
}

// String gives the share with its 95% Wilson interval.
func (s share) String() string {
	if s.trials == 0 {
		return "none"
	}
	const z = 1.96
	hits, n := float64(s.hits), float64(s.trials)
	centre := (hits + z*z/2) / (n + z*z)
	margin := z / (n + z*z) * math.Sqrt(hits*(n-hits)/n+z*z/4)
	return fmt.Sprintf("%d/%d, %.0f%% (%.0f–%.0f)", s.hits, s.trials, 100*hits/n, 100*max(centre-margin, 0), 100*(centre+margin))
}

// cost pairs the tokens of each request with those that it took without a proxy.
type cost []struct{ tokens, direct int }

func (c cost) total() (tokens int, percent float64) {
	direct := 0
	for _, request := range c {
		tokens, direct = tokens+request.tokens, direct+request.direct
	}
	return tokens, 100 * float64(tokens) / float64(direct)
}

// String gives the total, and its share of no proxy's with a 95% bootstrap interval.
func (c cost) String() string {
	if len(c) == 0 {
		return "none"
	}
	const rounds = 2000
	random := rand.New(rand.NewPCG(seed, seed))
	percents, sample := make([]float64, rounds), make(cost, len(c))
	for round := range percents {
		for i := range sample {
			sample[i] = c[random.IntN(len(c))]
		}
		_, percents[round] = sample.total()
	}
	slices.Sort(percents)
	tokens, percent := c.total()
	return fmt.Sprintf("%d, %.0f%% (%.0f–%.0f)", tokens, percent, percents[rounds/40], percents[rounds-1-rounds/40])
}
