package upstream

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ModeHeader lets a request choose its mode. It goes no further.
const ModeHeader = "X-Loopproxy-Mode"

var (
	// hopByHop belong to one connection. Alt-Svc would send the client past us.
	hopByHop = []string{"Connection", "Proxy-Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Alt-Svc"}
	// impersonal are all that a stranger gets: a list of what to withhold would miss the next client's.
	impersonal  = []string{"Content-Type", "Accept", "Accept-Encoding", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta"}
	credentials = []string{"Authorization", "X-Api-Key", "Api-Key"}
	idempotency = []string{"Idempotency-Key", "X-Idempotency-Key"}
)

// CopyHeaders copies those that go from end to end, in either direction.
func CopyHeaders(to, from http.Header) {
	maps.Copy(to, from)
	for _, value := range from["Connection"] {
		for name := range strings.SplitSeq(value, ",") {
			to.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range hopByHop {
		delete(to, name)
	}
}

// IsAnthropic reports whether headers are those of a client of the Messages API.
func IsAnthropic(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(name, "Anthropic-") {
			return true
		}
	}
	return false
}

// Address returns the URL and the headers with which a client's request goes to the target.
func (t *Target) Address(in *http.Request) (*url.URL, http.Header) {
	header := make(http.Header, len(in.Header)+2)
	CopyHeaders(header, in.Header)
	delete(header, ModeHeader)
	address := t.locate(in.URL.EscapedPath(), IsAnthropic(header))
	address.RawQuery = in.URL.RawQuery
	if t.stranger {
		maps.DeleteFunc(header, func(name string, _ []string) bool { return !slices.Contains(impersonal, name) })
		header.Set("User-Agent", "loopproxy")
		if address.RawQuery = ""; in.URL.Query().Get("beta") == "true" { // some clients put their key there
			address.RawQuery = "beta=true"
		}
	}
	if t.key != "" {
		t.authorize(header)
	}
	if header["User-Agent"] == nil {
		header["User-Agent"] = []string{""} // or Go would add its own
	}
	// Under its usual spelling, Go's transport takes the header for leave to send a POST twice.
	for _, name := range idempotency {
		if values := header[name]; values != nil {
			header[strings.ToLower(name)] = values
			delete(header, name)
		}
	}
	return address, header
}

func (t *Target) authorize(header http.Header) {
	for _, name := range credentials {
		delete(header, name)
	}
	header.Set("Authorization", "Bearer "+t.key)
	if IsAnthropic(header) {
		header.Set("X-Api-Key", t.key)
	}
}
