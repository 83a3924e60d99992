// Package upstream is the APIs that requests go to: where, with which key, and with which headers.
package upstream

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/provider"
)

// Options describe a target.
type Options struct {
	URL, Provider string
	// MessagesPrefix is as the setting has it.
	MessagesPrefix string
	// Key, if set, is sent in place of the client's.
	Key string
	// Home is the upstream that clients take us for, or nil if that is this one.
	Home *Target
	// ForwardKey lets all that the client sent go to another origin than Home's.
	ForwardKey bool
	Transport  http.RoundTripper
}

// Target is one API.
type Target struct {
	Provider  *provider.Provider
	Transport http.RoundTripper

	// messagesPrefix goes between messagesBase and the paths of the Messages API.
	base, messagesBase *url.URL
	messagesPrefix     string
	key                string
	// elsewhere is set if clients have not written their paths for it, and stranger if it may not learn who they are.
	elsewhere, stranger bool
	plainUntil          atomic.Int64 // Unix seconds
}

// ErrNotURL leaves out the value, which may hold a secret.
var ErrNotURL = errors.New("is not a URL")

// New returns a target.
func New(o Options) (*Target, error) {
	base, err := url.Parse(strings.TrimRight(o.URL, "/"))
	if err != nil || base.Host == "" {
		return nil, ErrNotURL
	}
	t := &Target{Provider: provider.Choose(o.Provider, base), Transport: o.Transport, base: base, messagesBase: base, key: strings.TrimSpace(o.Key)}
	if o.MessagesPrefix != config.MessagesPrefixAuto {
		t.messagesPrefix = strings.TrimSuffix(o.MessagesPrefix, "/")
	} else if root := t.Provider.MessagesRoot; root != "" && t.IsProviders() && (base.Path == "" || base.Path == "/v1" || base.Path == beta) {
		t.messagesBase, t.messagesPrefix = &url.URL{Scheme: base.Scheme, Host: base.Host}, root
	}
	if o.Home != nil {
		t.elsewhere = *base != *o.Home.base
		t.stranger = !config.SameOrigin(o.URL, o.Home.base.String()) && !o.ForwardKey
	}
	if t.stranger {
		t.Transport = withoutRedirects{t.Transport}
	}
	return t, nil
}

// Host names the target in receipts and errors.
func (t *Target) Host() string { return t.base.Host }

// HasOwnKey reports whether a request to it is paid for by the operator.
func (t *Target) HasOwnKey() bool { return t.key != "" }

// IsStranger reports whether the client's own fields must be kept from it.
func (t *Target) IsStranger() bool { return t.stranger }

// IsProviders reports whether it is one of its provider's own hosts, and so has their paths.
func (t *Target) IsProviders() bool { return t.Provider.Owns(t.base) }

// DistrustStreams notes that a stream of this target could not be made into a body. A host may be mended, so that is forgotten.
func (t *Target) DistrustStreams() { t.plainUntil.Store(time.Now().Add(time.Hour).Unix()) }

// TrustsStreams reports whether calls that do not stream may be streamed for the client.
func (t *Target) TrustsStreams() bool { return time.Now().Unix() >= t.plainUntil.Load() }

// locate returns where an escaped path of a client is found.
func (t *Target) locate(below string, isAnthropic bool) *url.URL {
	if t.elsewhere {
		below = t.withoutHome(path.Clean("/" + below)) // only the home may be known to forgive a doubled slash
	}
	switch clean := "/" + strings.TrimLeft(below, "/"); {
	case strings.HasPrefix(clean, "/v1/messages") || strings.HasPrefix(clean, "/v1/files") && isAnthropic:
		return join(t.messagesBase, t.messagesPrefix+below)
	case t.messagesPrefix != "" && strings.HasPrefix(clean, t.messagesPrefix+"/"):
		return join(t.messagesBase, below)
	case t.base.Path == "" && (clean == "/chat/completions" || clean == "/responses" || clean == "/models"):
		below = t.Provider.Root + below
	}
	return join(t.base, below)
}

const beta = "/beta"

var (
	version = regexp.MustCompile(`^v\d+$`)
	// The home's part of a path is all that precedes an endpoint, or else ends in a version.
	// Ollama's /api/embeddings is an endpoint of its own.
	endpoint      = regexp.MustCompile(`^/api/embeddings$|/((chat/|fim/)?completions|embeddings|responses(/\w+)?)$`)
	versionedBase = regexp.MustCompile(`^/beta/|^/.+/v\d+/`)
)

// withoutHome drops the part of a path that was written for the home. No other host knows it, and it may hold a key.
func (t *Target) withoutHome(below string) string {
	home := strings.TrimSuffix(versionedBase.FindString(below), "/")
	if at := endpoint.FindStringIndex(below); at != nil {
		home = below[:at[0]]
	}
	switch root := t.Provider.MessagesRoot; {
	case home == "", root != "" && (home == beta && t.base.Path != "/v1" || home == root+"/v1" && t.messagesPrefix == ""): // DeepSeek has these too
		return below
	case t.base.Path == "" || home == beta || version.MatchString(path.Base(home)):
		return "/v1" + below[len(home):]
	}
	return below[len(home):]
}

// join puts an escaped path below a base. Users write a version or "/anthropic" in the upstream, in
// the client's base URL or in both, and mean it once.
func join(base *url.URL, below string) *url.URL {
	last := path.Base(base.Path)
	if first, _, more := strings.Cut(strings.TrimPrefix(below, "/"), "/"); more && base.Path != "" &&
		(first == last || first == "v1" && version.MatchString(last)) {
		below = below[1+len(first):]
	}
	target := *base
	target.RawPath = base.EscapedPath() + below
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts came escaped from net/url
	return &target
}
