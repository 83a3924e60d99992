package observe

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"loopproxy/internal/receipt"
)

// Bounds on the text that the status page remembers, in code points.
const (
	maxBefore    = 160
	maxRepeating = 480
	maxName      = 128
)

// excerpt is the model's text on either side of a trip's onset.
type excerpt struct {
	Before    string `json:"before"`
	Repeating string `json:"repeating"`
}

// private is the part of a story that needs the token.
type private struct {
	Revision     uint64 `json:"revision"`
	Model        string `json:"model"`
	Conversation string `json:"conversation"`
	// ClientIDs has one for each request, and Excerpts one for each trip, in their order.
	ClientIDs []string  `json:"clientIDs"`
	Excerpts  []excerpt `json:"excerpts"`
}

func excerptOf(t receipt.Trip) excerpt {
	text, onset := t.Texts[t.Channel], 0
	for n := 0; n < t.Onset && onset < len(text); n++ {
		_, size := utf8.DecodeRuneInString(text[onset:])
		onset += size
	}
	return excerpt{tail(text[:onset], maxBefore), head(text[onset:], maxRepeating)}
}

func (s story) private() private {
	p := private{Revision: s.Revision, Model: s.model, Conversation: s.conversation, Excerpts: []excerpt{}}
	for _, r := range s.Requests {
		p.ClientIDs = append(p.ClientIDs, r.clientID)
		for _, a := range r.Attempts {
			for _, t := range a.Trips {
				p.Excerpts = append(p.Excerpts, t.excerpt)
			}
		}
	}
	return p
}

// serveExcerpts gives the holder of the token what has changed after the revision in the query.
func (o *Observer) serveExcerpts(w http.ResponseWriter, r *http.Request) {
	if !o.hasToken(r) {
		http.Error(w, "loopproxy: excerpts need the status page's token.", http.StatusForbidden)
		return
	}
	after, _ := strconv.ParseUint(r.URL.Query().Get("after"), 10, 64)
	changed := []private{}
	for _, s := range o.journal.read() {
		if s.Revision > after {
			changed = append(changed, s.private())
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(changed)
}

// hasToken expects it percent-encoded, since a browser can put only Latin-1 in a header.
func (o *Observer) hasToken(r *http.Request) bool {
	escaped, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	token, err := url.PathUnescape(escaped)
	return isBearer && err == nil && subtle.ConstantTimeCompare([]byte(token), []byte(o.token)) == 1
}

// head and tail return copies, so that an excerpt does not keep a whole answer
// in memory, and mark the side that they cut.
func head(text string, limit int) string {
	runes := []rune(text[:min(len(text), (limit+1)*utf8.UTFMax)])
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}

func tail(text string, limit int) string {
	runes := []rune(text[max(0, len(text)-(limit+1)*utf8.UTFMax):])
	if len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return string(runes)
}
