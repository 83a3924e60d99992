package detect

import "bytes"

// texture is the kind of writing in a fragment. Data is repeated on purpose far more often than
// sentences are, so each texture needs its own amount of evidence.
type texture uint8

const (
	prose    texture = iota // sentences and clauses
	stutter                 // a lone mark with punctuation after it, close to its last sighting
	listItem                // prose in a list or a table
	filler                  // a few words over and over, with no punctuation
	code                    // code, formulae, names and headings
	marks                   // one stretch of punctuation, emoji or blank space
	padding                 // two or three different letters
	data                    // numbers, grids, and the lines of a code block
	textures
)

// fragment is a sentence, clause or line, with what the rules need to know about it.
type fragment struct {
	digest
	tally
	sighting
	start, end int // byte offsets in all text written
	ending     ending
	texture    texture
	wordy      bool // it is made of words, whatever its texture
	inCode     bool // it stands in a code block, or among code that lacks a fence
	tag        int  // bytes of the control token that it ends with
	maskedSeen int  // earlier sightings, whatever its numbers were
}

func (f *fragment) size() int  { return f.end - f.start }
func (f *fragment) chars() int { return max(1, f.size()-f.trailing) }

// justSeen reports whether the same fragment came no more than one full fragment ago.
func (f *fragment) justSeen() bool { return f.seen > 0 && f.gap <= maxFragment }

// readsAsWords reports whether it is running words, as opposed to names, code or cells.
func (f *fragment) readsAsWords() bool { return f.joins*14 >= f.length && f.variety >= 4 }

// ownTexture judges the fragment without regard to the layout around it.
func (f *fragment) ownTexture(text []byte) texture {
	switch {
	case f.letters+f.digits == 0:
		return f.markTexture(text)
	case f.letters == 0, f.letters <= f.digits && f.symbols < 4:
		return data
	case f.wide*6 >= f.length,
		f.ending == endsSentence && f.letters > 1 && f.letters > 2*(f.symbols+f.digits),
		f.ending != endsLine && f.readsAsWords():
		if f.ending == endsAnywhere && f.justSeen() {
			return filler
		}
		return prose
	case f.wide > 0, f.variety >= 4:
		return code
	case f.digits > 0:
		return data
	}
	return padding
}

// markTexture tells a flood of marks from the rows of a grid.
func (f *fragment) markTexture(text []byte) texture {
	switch {
	case f.ending == endsSentence && bytes.HasSuffix(text, []byte("...")) && !bytes.HasSuffix(text, []byte("....")):
		return prose // an ellipsis stands for words
	case !f.justSeen(), f.length > 8 && f.ending != endsAnywhere && f.ending != endsClause:
		return data
	case f.ending == endsAnywhere, f.ending == endsLine && f.size() > 8:
		return marks
	}
	return stutter
}
