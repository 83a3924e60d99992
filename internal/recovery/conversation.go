package recovery

import (
	"regexp"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
)

// Conversation is what a retry's words depend on. It is asked only after a cut.
type Conversation interface {
	Language() marker.Language
	Links() []string
}

// LanguageOf returns the language of a conversation. Clients inject English
// reminders as user messages, so any recent text in Chinese decides.
func LanguageOf(request *dialect.Request) marker.Language {
	const recentMessages, sampleBytes = 12, 256
	if slices.ContainsFunc(request.UserTexts(len(request.Items), recentMessages, sampleBytes), func(text []byte) bool {
		return marker.IsChinese(string(text))
	}) {
		return marker.Chinese
	}
	return marker.English
}

var link = regexp.MustCompile(`https?://[!#-;=?-~]+`)

// LinksOf returns those in the user's last message.
func LinksOf(request *dialect.Request) []string {
	const maxLinks, sampleBytes = 20, 16 << 10
	var links []string
	for _, text := range request.UserTexts(len(request.Items), 1, sampleBytes) {
		links = append(links, link.FindAllString(string(text), maxLinks-len(links))...)
	}
	return links
}
