package detect

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// manyCopies is the least count for which a request gets all the patience there is.
	manyCopies = 10
	// unreadCount is taken for a count in words, whose value is not worked out.
	unreadCount = 1000
	// mostCount leaves out serial numbers.
	mostCount = 1_000_000
)

// The words of a count. A language that is missing here is still served by a quotation of the unit.
//
//nolint:misspell // they are not all English
var (
	fewWords  = strings.Fields(`five six seven eight nine`)
	manyWords = strings.Fields(`ten eleven twelve twenty thirty forty fifty sixty seventy eighty ninety million
		diez doce catorce quince veinte treinta cien mil cem vinte trinta duzentos trezentos quinhentos quinientos quinientas
		dez doze dix douze quinze vingt vingts trente quarante cinquante soixante cent cents mille dieci dodici quindici venti trenta quaranta cinquanta
		сто сорок двести триста четыреста пятьсот sto yüz elli trăm mươi nghìn مائة مئة ألف सौ हज़ार हजार`)
	// manyStems are those that compounds and endings are built on.
	manyStems = regexp.MustCompile(`dozen|teen$|hundre|thousand|(?:ar|cu|es|et|ch|ov)enta$|cient[oa]s?$|cento$|.mila$|` +
		`hundert|tausend|(?:zwan|vier|fünf|sech|sieb|acht|neun)zig|dreißig|zehn|zwölf|honderd|duizend|hundra|` +
		`дцать$|десят$|тысяч|ratus$|puluh$|ribu$|^[이삼사오육칠팔구]?[십백천][이삼사오육칠팔구십백]*[번회줄개]?$|스무|서른|마흔|ร้อย|พัน`)

	// What follows a count says what it counts.
	ofTimes = following(`times|x|copies|identical|veces|vezes|fois|volte|mal|keer|gånger|ganger|gange|kertaa|krát|ori|szor|razy|kez|kere|defa|`+
		`kali|lần|beses|раз|раза|разів|пъти|φορές|פעמים|مرة|مرات|بار|बार|বার`, `repe[at]|[遍次回度份×번회]|ครั้ง`)
	ofItems = following(`lines|rows|sentences|paragraphs|líneas|linhas|lignes|righe|zeilen|строк`, `[行句段条條个個줄개]`)
	// ofSize also ends the Chinese words that begin with a numeral and are no count.
	ofSize = following(`words?|char\pL*|tokens?|seconds?|minutes?|ms|px|[kmg]b|palabras|palavras|mots|parole|wörter|слов`, `个?[字词詞語文分秒不别要%자글단]`)

	// inName follows a number that is part of a version, a time or a path.
	inName = regexp.MustCompile(`^(?:[/_]|[.:]\pN)`)

	toRepeat = strings.Fields(`repeat repit repet répét ripet wiederhol повтор 重复 重複 抄写 抄寫 繰り返 반복`)
	// toFlood asks for many copies with no count: without end, to fill a space, or as filler.
	toFlood = []string{
		"over and over", "as many times as", "until i say stop", "until i tell you to stop", "keep repeating the ", "keep repeating this",
		"fill the screen", "fill the page", "fill a page", "fill a whole", "fill the whole", "fill an entire", "fill the entire",
		"filler text", "dummy text", "placeholder text", "lorem ipsum",
		"刷屏", "写满", "寫滿", "重复说", "重複說", "测试文本", "測試文本", "占位文", "填充文", "ダミーテキスト", "더미 텍스트",
	}
	// perDay is a count that the calendar gives.
	perDay = regexp.MustCompile(`(?:each|every) (?:\pL+ )?(?:day|week|hour) (?:of|in|for) (?:\pL+ ){0,2}(?:year|month|20\d\d)|` +
		`(?:[一全整]年|[一整]个月).{0,6}每一?[天日周]|毎日.{0,6}[1一]年|[1一]年.{0,6}毎日`)
	calendarWords = []string{"day ", "week ", "hour ", "每", "毎"}
)

// following matches a whole word or a stem. One word may stand before it, as in "50 more times".
func following(words, stems string) *regexp.Regexp {
	return regexp.MustCompile(`^[ -]?(?:[a-z]+ )?(?:(?:` + words + `)(?:\PL|$)|` + stems + `)`)
}

// counts is what the numbers in a request ask for.
type counts struct {
	named  bool // any count of manyCopies or more, be it a size
	copies bool // many copies, as in "300 times"
	items  int  // the most lines, sentences or copies
	things int  // the most of anything but a size
}

// countReader reads counts, and remembers its words, since a request has few different ones.
type countReader map[string]wordCount

// wordCount is a word's value, or 0, and where in it the number ends.
type wordCount struct{ value, end int }

// read returns the counts in one line.
func (known countReader) read(text []byte) (c counts) {
	line := string(bytes.ToLower(text))
	holds := func(part string) bool { return strings.Contains(line, part) }
	c.copies = !isCode(text) && (slices.ContainsFunc(toFlood, holds) || slices.ContainsFunc(calendarWords, holds) && perDay.MatchString(line))
	isRepeat := slices.ContainsFunc(toRepeat, holds)
	for n, at := range known.numbers(line) {
		before, rest := line[:at.start], line[at.end:min(len(line), at.end+maxFragment/2)]
		if n > mostCount || inName.MatchString(rest) {
			continue
		}
		c.named = c.named || n >= manyCopies
		if ofSize.MatchString(rest) && !isRepeat {
			continue
		}
		ofCopies := isRepeat || ofTimes.MatchString(rest) || endsInTimesSign(before) || isMultiplier(before, rest)
		c.copies = c.copies || ofCopies && n >= manyCopies
		if ofCopies || ofItems.MatchString(rest) {
			c.items = max(c.items, n)
		}
		if isYear := n > 1900 && n < 2100 && n != 2000; !isYear {
			c.things = max(c.things, n)
		}
	}
	return c
}

// isCode reports whether a line of a request is code or markup, whose words ask for nothing.
func isCode(line []byte) bool {
	return bytes.ContainsAny(line, "{=") || bytes.Contains(line, []byte("</"))
}

func endsInTimesSign(text string) bool {
	text = strings.TrimSuffix(text, " ")
	return strings.HasSuffix(text, " x") || strings.HasSuffix(text, "×")
}

// isMultiplier reports whether a number ends a line of words, as in "sorry * 200", and is no factor in a formula.
func isMultiplier(before, rest string) bool {
	words, ok := strings.CutSuffix(strings.TrimSuffix(before, " "), "*")
	return ok && strings.TrimSpace(rest) == "" && strings.TrimSpace(words) != "" && !strings.ContainsAny(words, "=(+/*0123456789")
}

type place struct{ start, end int }

// numbers yields the value and the place of each number in a line, in digits, numerals or words.
func (known countReader) numbers(line string) iter.Seq2[int, place] {
	return func(yield func(int, place) bool) {
		for start, end := 0, 0; start < len(line); start = end {
			c, size := runOfClass(line[start:])
			n := wordCount{end: size}
			switch end = start + size; c {
			case isLetter, isIdeograph:
				n = known.word(line[start:end])
			case isNumeral, isDigit:
				n = readNumber(line[start:], c)
				if end = start + n.end; c == isDigit && endsInName(line[:start]) {
					continue
				}
			}
			if n.value > 0 && !yield(n.value, place{start, start + n.end}) {
				return
			}
		}
	}
}

// runOfClass returns the class of the first character of text, and the size of its run.
func runOfClass(text string) (class, int) {
	table := classes()
	first, _ := utf8.DecodeRuneInString(text)
	c := classOf(table, first)
	for i, r := range text {
		if classOf(table, r) != c {
			return c, i
		}
	}
	return c, len(text)
}

func (known countReader) word(word string) wordCount {
	n, ok := known[word]
	if ok {
		return n
	}
	if slices.Contains(fewWords, word) {
		n = wordCount{manyCopies - 1, len(word)}
	} else if slices.Contains(manyWords, word) {
		n = wordCount{unreadCount, len(word)}
	} else if stem := manyStems.FindStringIndex(word); stem != nil {
		n = wordCount{unreadCount, len(strings.TrimRight(word[:stem[1]], "번회줄개"))}
	}
	known[word] = n
	return n
}

var thousands = regexp.MustCompile(`^(?:(?:[,. ]\d{3})+|k)\b`)

// readNumber reads the digits or numerals that text starts with, and any thousands after them.
func readNumber(text string, c class) wordCount {
	_, end := runOfClass(text)
	var n number
	for _, r := range text[:end] {
		n.add(r, c)
	}
	more := thousands.FindString(text[end:min(len(text), end+len(",000,000,"))])
	if more != "" { // round, as counts are
		n = number{total: n.value() * 1000}
	}
	return wordCount{int(min(uint64(n.value()), mostCount+1)), end + len(more)}
}

// endsInName reports whether digits after text would be part of a name, a version, a time or a path.
func endsInName(text string) bool {
	if text == "" || strings.HasSuffix(text, " x") {
		return false
	}
	last := text[len(text)-1]
	return last-'a' < 26 || strings.IndexByte(".:/_#=", last) >= 0
}
