package proxy_test

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

const (
	clientKey      = "sk-client-made-up"
	fallbackKey    = "sk-fallback-made-up"
	fallbackKeyEnv = "PROXY_TEST_FALLBACK_KEY"

	// never is a timeout that no test reaches, and soon one that a test waits for.
	never = time.Hour
	soon  = 20 * time.Millisecond
	// patience only turns a hang into a failure.
	patience = 3 * time.Minute
)

// timed runs a subtest on a fake clock, over HTTP in memory. Its rigs keep the default times, and no
// load on the machine can make one of them run out.
func timed(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// onFakeClock knows synctest's clock by the year in which it starts.
func onFakeClock() bool { return time.Now().Year() == 2000 }

// serve returns a server's URL, and the transport that reaches it if the network does not.
func serve(t *testing.T, handler http.Handler, http2 bool) (url string, inMemory http.RoundTripper) {
	server := httptest.NewTestServer(t, handler)
	t.Cleanup(server.CloseClientConnections)
	switch {
	case onFakeClock():
		transport := server.Client().Transport.(*http.Transport)
		transport.DisableCompression = true
		return "http://localhost", transport
	case http2:
		server.EnableHTTP2, server.TLS = true, &tls.Config{Certificates: []tls.Certificate{certificate}}
		server.StartTLS()
	default:
		server.Start()
	}
	return server.URL, nil
}

// upstream is a mock on loopback whose script can be changed.
type upstream struct {
	*mock.Server
	url      string
	inMemory http.RoundTripper
	next     atomic.Pointer[func(mock.Request) mock.Reply]
	protocol atomic.Int32 // the major version of the latest request
}

func newUpstream(t *testing.T, http2 bool) *upstream {
	u := &upstream{}
	u.Server = mock.New(func(r mock.Request) mock.Reply { return (*u.next.Load())(r) })
	u.url, u.inMemory = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.protocol.Store(int32(r.ProtoMajor))
		u.ServeHTTP(w, r)
	}), http2)
	return u
}

// script sets the replies to come. The last one is repeated.
func (u *upstream) script(replies ...mock.Reply) {
	next := mock.Sequence(replies...)
	u.next.Store(&next)
}

// rig is a client, a proxy and a mock, joined by real HTTP.
type rig struct {
	style
	t        *testing.T
	ctx      context.Context
	upstream *upstream
	proxy    *proxy.Proxy
	config   config.Config
	url      string
	client   *http.Client
	recorder *recorder
	// serving is read-locked by each request that the proxy has not finished.
	serving sync.RWMutex
}

// setup has what few tests change.
type setup struct {
	http2   bool
	noCache bool
	options proxy.Options
	// writer stands between the proxy and its client.
	writer func(http.ResponseWriter) http.ResponseWriter
}

func (s style) start(t *testing.T, replies ...mock.Reply) *rig {
	return s.startWith(t, setup{}, replies...)
}

func (s style) startWith(t *testing.T, with setup, replies ...mock.Reply) *rig {
	limit := patience
	if onFakeClock() {
		limit = 24 * time.Hour
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	r := &rig{style: s, t: t, ctx: ctx, upstream: newUpstream(t, with.http2), recorder: &recorder{}, config: config.Default()}
	r.upstream.script(replies...)
	c := &r.config
	c.Upstream, c.MessagesPrefix, c.Fallback.KeyEnv = r.upstream.url, "/anthropic", fallbackKeyEnv
	if with.options.Transport = r.upstream.inMemory; !onFakeClock() {
		c.Fuses.ThinkingTimeout, c.Fuses.StallTimeout, c.Limits.ClientTimeout = never, never, never
		c.Hold.Max, c.Hold.Heartbeat, c.Hold.Headers = never, never, never
	}
	if with.noCache {
		c.Limits.CacheBytes = 0
	}
	with.options.Observers = append(with.options.Observers, r.recorder)
	r.proxy = must(proxy.New(r.config, with.options))
	url, transport := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.serving.RLock()
		defer r.serving.RUnlock()
		if with.writer != nil {
			w = with.writer(w)
		}
		r.proxy.ServeHTTP(w, request)
	}), false)
	if transport == nil {
		transport = &http.Transport{DisableCompression: true}
	}
	r.url, r.client = url, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(func() { cancel(); r.proxy.Abort(); r.client.CloseIdleConnections() })
	return r
}

func (r *rig) configure(changes ...func(*config.Config)) *rig {
	for _, change := range changes {
		change(&r.config)
	}
	must(0, r.proxy.Reload(r.config))
	return r
}

// settle waits until the proxy has finished every request that it has begun.
func (r *rig) settle() {
	r.t.Helper()
	if onFakeClock() {
		synctest.Wait()
	}
	settled := make(chan struct{})
	go func() {
		r.serving.Lock()
		defer r.serving.Unlock()
		close(settled)
	}()
	r.await("the end of the proxy's requests", settled)
}

func (r *rig) await(what string, happened <-chan struct{}) {
	r.t.Helper()
	select {
	case <-happened:
	case <-r.ctx.Done():
		r.t.Fatalf("waited in vain for %s", what)
	}
}

// reported fails unless these are all the reports of a kind.
func (r *rig) reported(kind string, want ...string) {
	r.t.Helper()
	r.settle()
	equal(r.t, kind+" reports", r.recorder.of(kind), want)
}

// lastReceipt returns that of the request which ended last.
func (r *rig) lastReceipt() receipt.Receipt {
	r.settle()
	return r.recorder.last()
}

// sent returns the upstream's n-th request, counted from 1, which DeepSeek must accept.
func (r *rig) sent(n int) mock.Request {
	r.t.Helper()
	request, err := r.upstream.Await(r.ctx, n)
	require(r.t, err == nil, "request %d never reached the upstream", n)
	require(r.t, request.Refusal == "", "request %d was refused: %s\n%s", n, request.Refusal, brief(string(request.Body)))
	return request
}

func (r *rig) last() mock.Request {
	r.t.Helper()
	return r.sent(len(r.upstream.Requests()))
}

// attempts fails unless the upstream got n requests and accepted them all.
func (r *rig) attempts(n int) {
	r.t.Helper()
	for i := range r.upstream.Requests() {
		r.sent(i + 1)
	}
	equal(r.t, "upstream requests", len(r.upstream.Requests()), n)
}

func (r *rig) outcome(request mock.Request) mock.Outcome {
	r.t.Helper()
	r.await("the end of an upstream request", request.Done())
	return must(request.Wait(context.Background()))
}

// untouched makes a call, and fails unless it and its answer pass byte for byte.
func (r *rig) untouched(body string, header ...string) {
	r.t.Helper()
	got := r.post(body, header...)
	equal(r.t, "request", string(r.last().Body), body)
	equal(r.t, "response", got.body, string(r.outcome(r.last()).Written))
	equal(r.t, "broken", got.broken, false)
}

// reply is a response as far as it has been read.
type reply struct {
	r      *rig
	status int
	header http.Header
	body   string
	broken bool
	rest   io.ReadCloser
}

// newRequest takes headers as names and values in turn.
func (r *rig) newRequest(method, url string, body io.Reader, header ...string) *http.Request {
	request := must(http.NewRequestWithContext(r.ctx, method, url, body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+clientKey)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	return request
}

func (r *rig) do(request *http.Request) *reply {
	response, err := r.client.Do(request) //nolint:bodyclose // finish or leave does
	if err != nil {
		return &reply{r: r, broken: true, rest: http.NoBody}
	}
	return &reply{r: r, status: response.StatusCode, header: response.Header, rest: response.Body}
}

func (r *rig) fetch(method, path, body string, header ...string) *reply {
	return r.do(r.newRequest(method, r.url+path, strings.NewReader(body), header...)).finish()
}

func (r *rig) post(body string, header ...string) *reply {
	return r.fetch(http.MethodPost, r.path, body, header...)
}

func (r *rig) ask(body string, header ...string) answer {
	r.t.Helper()
	return r.post(body, header...).answer()
}

// open makes a call, and returns once its headers have come.
func (r *rig) open(body string) *reply {
	return r.do(r.newRequest(http.MethodPost, r.url+r.path, strings.NewReader(body)))
}

// begin makes a call in the background. It can be waited for, or left.
func (r *rig) begin(body string) (wait func() *reply, leave func()) {
	ctx, leave := context.WithCancel(r.ctx)
	done := make(chan *reply, 1)
	request := r.newRequest(http.MethodPost, r.url+r.path, strings.NewReader(body)).WithContext(ctx)
	go func() { done <- r.do(request).finish() }()
	return func() *reply { return <-done }, leave
}

// until reads on until the body so far has a text n times.
func (p *reply) until(text string, n int) *reply {
	p.r.t.Helper()
	for buf := make([]byte, 4096); strings.Count(p.body, text) < n; {
		size, err := p.rest.Read(buf)
		p.body += string(buf[:size])
		require(p.r.t, err == nil || size > 0, "%v before %q came:\n%s", err, text, brief(p.body))
	}
	return p
}

func (p *reply) finish() *reply {
	defer p.leave()
	rest, err := io.ReadAll(p.rest)
	p.body, p.broken = p.body+string(rest), p.broken || err != nil
	return p
}

func (p *reply) leave() { p.rest.Close() }
