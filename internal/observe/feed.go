package observe

import (
	"bytes"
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
	// beatInterval lets the page tell an idle proxy from one that has stopped answering.
	beatInterval = 2 * time.Second
)

// status is all that the page shows without the token.
type status struct {
	Version string `json:"version"`
	// BaseURL is empty when the page's own origin is the one to give clients.
	BaseURL       string    `json:"baseURL"`
	Mode          string    `json:"mode"`
	TokenVariable string    `json:"tokenVariable"`
	ReloadFailed  bool      `json:"reloadFailed"`
	Started       time.Time `json:"started"`
	Now           time.Time `json:"now"`

	figures
	Open    int64   `json:"open"`
	Stories []story `json:"stories"`
}

func (o *Observer) status(baseURL string) status {
	current := o.settings.Load()
	return status{
		Version: o.version, BaseURL: baseURL, Mode: current.mode, ReloadFailed: current.reloadFailed,
		TokenVariable: o.tokenVariable, Started: o.started, Now: time.Now().Truncate(time.Minute),
		Open: o.open.Load(), figures: o.tally.read(), Stories: o.journal.read(),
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
	var sentAt time.Time
	for {
		data, err := json.Marshal(o.status(baseURL))
		switch {
		case err != nil:
		case !bytes.Equal(data, sent):
			sent, sentAt, err = data, time.Now(), send(session, control, sse.EventType{}, string(data))
		case time.Since(sentAt) >= beatInterval:
			sentAt, err = time.Now(), send(session, control, sse.Type("beat"), "{}")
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

func send(session *sse.Session, control *http.ResponseController, kind sse.EventType, data string) error {
	_ = control.SetWriteDeadline(time.Now().Add(feedWriteTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()

	message := sse.Message{Type: kind}
	message.AppendData(data)
	if err := session.Send(&message); err != nil {
		return err
	}
	return session.Flush()
}
