package scan

import (
	"fmt"
	"slices"

	"loopproxy/internal/terminal"
)

// unknownFormat is one that a scan has met and cannot read.
type unknownFormat struct {
	name        string
	first, last string // files
	files       int
}

// unknownFormat notes that the present file is in one. It is named at the end, once for all such files.
func (s *scanner) unknownFormat(name string) {
	const maxNames = 20 // a name may come from the file, and a damaged one has any number
	at := slices.IndexFunc(s.unknown, func(u *unknownFormat) bool { return u.name == name })
	if at < 0 && len(s.unknown) < maxNames {
		at, s.unknown = len(s.unknown), append(s.unknown, &unknownFormat{name: name, first: s.file})
	}
	if at >= 0 && s.unknown[at].last != s.file {
		s.unknown[at].last = s.file
		s.unknown[at].files++
	}
}

func (s *scanner) reportUnknown() {
	for _, u := range s.unknown {
		others := ""
		if s.file = u.first; u.files > 1 {
			others = ", here and in " + terminal.Count(u.files-1, "other file")
		}
		s.fault(0, fmt.Errorf("unknown format%s: %s", others, u.name))
	}
}
