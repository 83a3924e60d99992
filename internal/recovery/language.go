package recovery

import (
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
)

// LanguageOf returns the language of a conversation. Clients inject English
// reminders as user messages, so any recent text in Chinese decides.
func LanguageOf(request *dialect.Request) marker.Language {
	const recentTexts, sampleBytes = 12, 1 << 10
	texts := 0
	for _, item := range slices.Backward(request.Items) {
		if item.Role != dialect.User {
			continue
		}
		for _, part := range item.Parts {
			// The question stands before or after whatever was pasted.
			text := item.Raw.At(part.Span).Inner()
			for _, sample := range [][]byte{text[:min(len(text), sampleBytes)], text[max(0, len(text)-sampleBytes):]} {
				if marker.IsChinese(rawjson.Value(`"` + string(sample) + `"`).Text()) {
					return marker.Chinese
				}
			}
		}
		if texts++; texts == recentTexts {
			break
		}
	}
	return marker.English
}
