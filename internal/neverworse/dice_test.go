package neverworse

import "math/rand/v2"

// dice make every choice, so that a seed gives the same scenario each time.
type dice struct{ *rand.Rand }

// newDice returns one of a seed's independent sequences.
func newDice(seed uint64, sequence int) dice {
	return dice{rand.New(rand.NewPCG(seed*0x9e3779b97f4a7c15, uint64(sequence)))}
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

// pick returns one of the choices. One that is listed twice is twice as likely.
func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
