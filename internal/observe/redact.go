package observe

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// The model and the conversation id are chosen by the client and may hold
// anything, a key pasted into the wrong field included. No test of "looks like a
// key" is sound, so we publish only what we recognise.

const (
	other         = "other"
	maxModelBytes = 96
)

// modelLabels are all the values of the model label. The set is closed so that
// every series can exist at zero before its first trip.
var modelLabels = []string{
	"deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro", "deepseek-chat", "deepseek-reasoner", other,
}

const modelWord = `(?:deepseek|ai|chat|reasoner|coder|flash|pro|vision|exp|lite|max|mini|distill|preview|latest|free|` +
	`claude|opus|sonnet|haiku|gpt|oss|codex|glm|kimi|minimax|mistral|devstral|gemini|instruct|thinking|small|large|plus|air|` +
	`(?:llama|qwen|gemma|phi)\d?|[vrkam]?\d{1,4}[bmo]?)`

var (
	plainModel = regexp.MustCompile(`(?i)^` + modelWord + `(?:[-_./:]` + modelWord + `){0,7}$`)
	// A part of a name is a word or two and a size. The random runs of a key are longer, or mix more.
	namePart          = `(?:[A-Z]?[a-z]{1,12}){0,3}[A-Z]{0,5}(?:\d{1,8}[a-zA-Z]?(?:\d{1,2}[bB])?)?`
	shapedModel       = regexp.MustCompile(`^` + namePart + `(?:[-_./:@]` + namePart + `){0,11}$`)
	keyLike           = regexp.MustCompile(`(?i)(?:^|\W)sk[-_]|[0-9a-z]{20}|[0-9a-f]{12}`)
	plainClientID     = regexp.MustCompile(`^[\w.:=/+|@-]{1,128}$`)
	plainConversation = regexp.MustCompile(`(?i)^(?:` +
		`(?:session-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}` + // DSH, Claude Code, Codex
		`|ses_[0-9a-z]{26}` + // OpenCode
		`|session-\d{1,9})$`)
)

// modelLabel finds a known model in a name that a gateway may have decorated, as
// in deepseek-ai/DeepSeek-V4-Pro.
func modelLabel(model string) string {
	if len(model) > maxModelBytes {
		return other
	}
	model = strings.ToLower(model)
	for _, label := range modelLabels {
		if strings.Contains(model, label) {
			return label
		}
	}
	return other
}

// modelName is the model for the log: the client's spelling
// if it is made of version numbers and the usual words, or else its label.
func modelName(model string) string {
	if len(model) <= maxModelBytes && plainModel.MatchString(model) {
		return model
	}
	return modelLabel(model)
}

// pageModelName is the model for a reader without the token, or "". The page keeps nothing for long,
// so it takes any name that is made of words.
func pageModelName(model string) string {
	if len(model) <= maxModelBytes && shapedModel.MatchString(model) && !keyLike.MatchString(model) {
		return model
	}
	if name := modelName(model); name != other {
		return name
	}
	return ""
}

// clientIDName keeps an id that is one word of plain characters, and no API key.
func clientIDName(id string) string {
	if id == "" || plainClientID.MatchString(id) && !strings.HasPrefix(id, "sk-") {
		return id
	}
	return digest(id)
}

// conversationName keeps an id in a known client's format. Any other becomes a
// digest, by which the trips of one conversation can still be grouped.
func conversationName(id string) string {
	if id == "" || plainConversation.MatchString(id) {
		return id
	}
	return digest(id)
}

func digest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return "sha256:" + hex.EncodeToString(sum[:6])
}

// Hidden stands for what WithoutKeys takes out.
const Hidden = "HIDDEN"

var (
	urlWithPath = regexp.MustCompile(`(https?://[^/\s"]+)(/[^\s"\\]*)`)
	keyInPath   = regexp.MustCompile(`\bsk[-_][\w%-]+|[\w%-]{20,}`)
)

// WithoutKeys hides the keys that some gateways take as a part of the path, in each URL of a text.
func WithoutKeys(text string) string {
	return urlWithPath.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlWithPath.FindStringSubmatch(url)
		return parts[1] + keyInPath.ReplaceAllString(parts[2], Hidden)
	})
}
