package neverworse

import (
	"cmp"
	"net/http"
	"time"
)

// delivery is a response as it reached the client.
type delivery struct {
	status int
	header http.Header
	body   []byte
	broken bool

	began    time.Time
	arrivals []arrival
}

// arrival is how many bytes of the body the client had at a time.
type arrival struct {
	bytes int
	at    time.Duration
}

func deliver(handler http.Handler, r *http.Request) *delivery {
	d := &delivery{header: http.Header{}, began: time.Now()}
	d.broken = serve(handler, d, r)
	return d
}

func (d *delivery) Header() http.Header    { return d.header }
func (d *delivery) WriteHeader(status int) { d.status = cmp.Or(d.status, status) }
func (d *delivery) Flush()                 {}

func (d *delivery) Write(b []byte) (int, error) {
	d.WriteHeader(http.StatusOK)
	d.body = append(d.body, b...)
	d.arrivals = append(d.arrivals, arrival{len(d.body), time.Since(d.began)})
	return len(b), nil
}

func (d *delivery) longestSilence() (longest time.Duration) {
	var last time.Duration
	for _, a := range d.arrivals {
		longest, last = max(longest, a.at-last), a.at
	}
	return longest
}
