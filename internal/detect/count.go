package detect

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// Counts of ten and more. Go's \b knows only ASCII, so a word begins after any character that is no letter.
const (
	// inDigits leaves out versions, times, paths and names.
	inDigits = `(?:^|[^\pN\p{Latin}.:/_#=])[x×]?(?:\p{Nd}{1,3}(?:[,. ]\p{Nd}{3})+|\p{Nd}{2,6}|\d+k)`
	// inWords holds whole words, and inStems those that compounds and endings are built on.
	inWords = `ten|eleven|twelve|dozens?|\pL+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundreds?|thousands?|million|` +
		`diez|veinte|treinta|\pL+[eu]nta|cien|\pL*[ci]ent[oa]s?|mil|cem|vinte|trinta|\pL+entos|` + // Spanish, Portuguese
		`dix|vingts?|trente|\pL+ante|cents?|mille|venti|\pL+anta|\pL+mila|` + // French, Italian
		`сто|сорок|двести|триста|девяносто|\pL+(?:дцать|десят|сот|ста)|тысяч\pL*|` + // Russian
		`sto|yüz|elli|\pL*ratus|\pL*puluh|\pL*ribu|trăm|mươi|nghìn|مائة|مئة|ألف|सौ|हज़ार|हजार`
	inStems = `hundert|tausend|(?:zwan|vier|fünf|sech|sieb|acht|neun)zig|dreißig|honderd|duizend|hundra|` +
		`[十百千万萬]+[一二三四五六七八九]?|[십백천]|스무|서른|마흔|쉰|ร้อย|พัน`

	// copies are the words that make a count one of repeats, in the same languages.
	copies = `(?:times|x|copies|repe|identical|lines|rows|sentences|veces|vezes|líneas|linhas|fois|lignes|volte|righe|` +
		`mal|zeilen|keer|gånger|раз|строк|razy|kez|kere|defa|kali|lần|مرة|مرات|बार)(?:[^\pL]|$)|` +
		`repe[at]|[遍次回度行句份条條个個×]|번|회|줄|ครั้ง`
	toRepeat = `repeat|repit|repet|répét|ripet|wiederhol|повтор|重复|重複|抄写|抄寫|繰り返|반복`
)

var countPatterns = sync.OnceValues(func() (count, ofCopies *regexp.Regexp) {
	number := strings.Join([]string{inDigits, `(?:^|[^\pL])(?:` + inWords + `)`, inStems}, "|")
	count = regexp.MustCompile(inDigits + `(?:$|[^\pN.:/_]|[.:](?:$|\PN))|(?:^|[^\pL])(?:` + inWords + `)(?:$|[^\pL])|` + inStems)
	// One word may stand between, as in "50 more times".
	ofCopies = regexp.MustCompile(`(?:` + number + `)[ -]?(?:[a-z]+ )?(?:` + copies + `)|(?:^|\s)[x×*] ?\d\d|` + toRepeat)
	return count, ofCopies
})

// findCount reports whether a line names a count, and whether that is one of copies.
func findCount(line []byte) (named, ofCopies bool) {
	count, copies := countPatterns()
	line = bytes.ToLower(line)
	named = count.Match(line)
	return named, named && copies.Match(line)
}
