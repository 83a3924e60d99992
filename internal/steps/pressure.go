package steps

// pressure decides when to nudge. Steps that repeat build it up and new ones let
// it off, so that a stuck turn is noticed though it now and then tries something else.
type pressure struct {
	level int
	// nudgedAt is the mark of the last nudge, or 0.
	nudgedAt int
}

const (
	firstNudge = 300
	// What a step adds. Five of one step in a row earn the first nudge.
	inARow   = firstNudge / 4
	repeated = firstNudge / 5
	failing  = firstNudge / 7
	counting = firstNudge / 15
	// A second look, or a check after something new, is part of honest work: no number of them earns a nudge alone.
	secondLook, secondLooks = firstNudge / 8, firstNudge / 2
)

// add reports whether a nudge is due: for one step in a row, at 5, 10, 20, 40 rounds and so on.
func (p *pressure) add(weight int) bool {
	switch weight {
	case 0:
		if p.level = p.level * 2 / 3; p.level < firstNudge/2 {
			p.nudgedAt = 0
		}
	case secondLook:
		p.level = max(p.level, min(p.level+weight, secondLooks))
	default:
		p.level += weight
	}
	mark := max(firstNudge, 2*p.nudgedAt+inARow)
	if p.level < mark {
		return false
	}
	p.nudgedAt = mark
	return true
}
