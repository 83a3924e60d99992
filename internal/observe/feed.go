package observe

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"
)

const (
	maxWatchers      = 32
	feedInterval     = 500 * time.Millisecond
	feedWriteTimeout = 10 * time.Second
	// feedClockStep is how often an idle feed repeats itself, which keeps the
	// connection open and the chart moving.
	feedClockStep = 15 * time.Second
)

// status is all that the page shows without the token.
type status struct {
	Version string `json:"version"`
	// BaseURL is empty when the page's own origin is the one to give clients.
	BaseURL      string    `json:"baseURL"`
	Mode         string    `json:"mode"`
	ReloadFailed bool      `json:"reloadFailed"`
	Started      time.Time `json:"started"`
	Now          time.Time `json:"now"`

	Totals
	Open           int64 `json:"open"`
	SavedTokens    int64 `json:"savedTokens"`
	StepLoops      int64 `json:"stepLoops"`
	Unguarded      int64 `json:"unguarded"`
	UpstreamErrors int64 `json:"upstreamErrors"`

	Recent  []entry  `json:"recent"`
	Minutes []minute `json:"minutes"`
}

func (o *Observer) status(baseURL string) status {
	current := o.settings.Load()
	recent, minutes := o.journal.read()
	return status{
		Version: o.version, BaseURL: baseURL, Mode: current.mode, ReloadFailed: current.reloadFailed,
		Started: o.started, Now: time.Now().Truncate(feedClockStep),
		Totals: o.Totals(), Open: o.tally.open.Load(), SavedTokens: o.tally.savedTokens.Load(),
		StepLoops: o.tally.stepLoops.Load(), Unguarded: o.tally.unguarded.Load(),
		UpstreamErrors: o.tally.upstreamErrors.Load(),
		Recent:         recent, Minutes: minutes,
	}
}

// baseURLFor returns nothing for a request that came in on the proxy's own port:
// behind a port mapping, the browser knows our address better than we do.
func (o *Observer) baseURLFor(r *http.Request) string {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if ok && strings.HasSuffix(o.baseURL, ":"+strconv.Itoa(local.Port)) {
		return ""
	}
	return o.baseURL
}

func (o *Observer) serveFeed(w http.ResponseWriter, r *http.Request) {
	if o.draining() {
		http.Error(w, "loopproxy: shutting down.", http.StatusServiceUnavailable)
		return
	}
	defer o.watchers.Add(-1)
	if o.watchers.Add(1) > maxWatchers {
		http.Error(w, "loopproxy: too many status pages are open.", http.StatusServiceUnavailable)
		return
	}
	session, err := sse.Upgrade(w, r)
	if err != nil {
		http.Error(w, "loopproxy: this connection cannot stream.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)

	// Each watcher looks for changes itself, so that the proxy's requests do no
	// work for the page and a slow watcher delays nobody.
	ticker := time.NewTicker(feedInterval)
	defer ticker.Stop()
	baseURL := o.baseURLFor(r)
	var sent []byte
	for {
		data, err := json.Marshal(o.status(baseURL))
		if err == nil && !bytes.Equal(data, sent) {
			sent, err = data, send(session, control, data)
		}
		if err != nil || r.Method == http.MethodHead {
			return
		}
		select {
		case <-ticker.C:
		case <-o.drained:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func send(session *sse.Session, control *http.ResponseController, data []byte) error {
	_ = control.SetWriteDeadline(time.Now().Add(feedWriteTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()

	var message sse.Message
	message.AppendData(string(data))
	if err := session.Send(&message); err != nil {
		return err
	}
	return session.Flush()
}

// serveExcerpts gives the holder of the token the excerpts of the trips after the
// id in the query, or all of them.
func (o *Observer) serveExcerpts(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+o.token)) != 1 {
		http.Error(w, "loopproxy: excerpts need the token in the link that is printed at start.", http.StatusForbidden)
		return
	}
	after, _ := strconv.ParseUint(r.URL.Query().Get("after"), 10, 64)
	entries, _ := o.journal.read()
	excerpts := []excerpt{}
	for _, e := range entries {
		if e.ID > TripID(after) {
			excerpts = append(excerpts, e.excerpt)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(excerpts)
}
