package detect

import "bytes"

// leak follows the model's control tokens, when there is little between them.
type leak struct{ evidence }

func (l *leak) observe(r *reader) {
	f := &r.fragment
	worth := -len(f.text)
	if f.ending == endsTag && (f.exact.isKnown() || !l.isEmpty()) {
		worth += r.tuning.TokenWorth + controlToken(trimBlank(f.text))
	}
	l.addWorth(r, worth, phrase)
}

func (l *leak) find(r *reader) finding {
	return finding{rule: TokenLeak, shape: phrase, suspect: l.level.bytes >= r.tuning.HoldPool}
}

// controlToken returns the length of the chat template's tag that text ends with, or 0.
func controlToken(text []byte) int {
	const longest = 48
	text = text[max(0, len(text)-longest):]
	open := bytes.LastIndexByte(text, '<')
	if open < 0 {
		return 0
	}
	name := bytes.TrimPrefix(text[open+1:], []byte("/"))
	if string(name) == "think>" || bytes.HasPrefix(name, []byte("｜")) || len(name) > 3 && name[0] == '|' {
		return len(text) - open
	}
	return 0
}
