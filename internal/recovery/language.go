package recovery

import (
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
)

// LanguageOf returns the language of a conversation. Clients inject English
// reminders as user messages, so any recent text in Chinese decides.
func LanguageOf(request *dialect.Request) marker.Language {
	const recentTexts, sampleBytes = 12, 256
	texts := 0
	for _, item := range slices.Backward(request.Items) {
		if item.Role != dialect.User {
			continue
		}
		for _, part := range item.Parts {
			// The question stands before or after whatever was pasted.
			if marker.IsChinese(string(item.Raw.At(part.Span).AppendEnds(nil, sampleBytes))) {
				return marker.Chinese
			}
		}
		if texts++; texts == recentTexts {
			break
		}
	}
	return marker.English
}
