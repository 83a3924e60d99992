package proxy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func impatientWithClients(c *config.Config) { c.Limits.ClientTimeout = soon }

// dial sends the head of a call, and leaves its body to the test.
func (r *rig) dial(path string, length int) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(r.url, "http://")))
	r.t.Cleanup(func() { conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(patience)))
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", path, length)
	return conn
}

// when returns a channel that is closed at the first report of a kind. Call it ahead of any request.
func (r *rig) when(kind string) <-chan struct{} {
	happened := make(chan struct{})
	signal := sync.OnceFunc(func() { close(happened) })
	r.recorder.then = func(reported string) {
		if reported == kind {
			signal()
		}
	}
	return happened
}

func TestAClientThatLeavesCancelsTheUpstream(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, script := range map[string]func(there mock.Step) mock.Reply{
			"in the queue": func(there mock.Step) mock.Reply { return fast(there, mock.Stall()) },
			"in reasoning": func(there mock.Step) mock.Reply { return fast(mock.Think(goodThought), there, mock.Stall()) },
			"in a hold":    func(there mock.Step) mock.Reply { return fast(mock.Call("run", openArgs), there, mock.Stall()) },
		} {
			t.Run(name, func(t *testing.T) {
				there := make(chan struct{})
				r := s.start(t, script(mock.Do(func() { close(there) })))
				wait, leave := r.begin(s.request())
				r.await("the upstream", there)
				leave()
				wait()
				equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
				r.reported("outcome", "abandoned")
				r.reported("trip")
				r.reported("upstream")
			})
		}
	})
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, name := range []string{"enforce", "off"} {
			r := s.start(t, fast(mock.Think("Hm"), mock.RawForever(": "+strings.Repeat("x", 32<<10)+"\n\n"))).configure(impatientWithClients, mode(name))
			ended := r.when("request")
			fmt.Fprint(r.dial(s.path, len(s.request())), s.request())
			r.await("the end of the request", ended)
			r.reported("refused", "slow_client")
			r.reported("trip")
			for _, request := range r.upstream.Requests() {
				r.outcome(request)
			}
		}
	})
}

func TestAClientThatTricklesItsBodyIsDropped(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, path := range []string{s.path, "/files"} {
			r := s.start(t, goodAnswer).configure(impatientWithClients)
			ended, conn := r.when("request"), r.dial(path, 1<<20)
			for trickling := true; trickling; {
				select {
				case <-ended:
					trickling = false
				case <-time.After(soon / 4):
					_, err := conn.Write([]byte(" "))
					trickling = err == nil
				}
			}
			r.reported("refused", "slow_client")
			r.reported("upstream")
			r.attempts(0)
		}
	})
}

func TestAClientThatStallsInItsBodyIsTold(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer).configure(func(c *config.Config) { c.Limits.ClientTimeout = soon })
		ended, conn := r.when("request"), r.dial(s.path, 100)
		r.await("the end of the request", ended)
		r.reported("request", s.name+" 408")
		_, err := io.Copy(io.Discard, conn)
		equal(t, "the connection's end", err, nil)
	})
}

// slowWriter stands for a full socket: its first write of a text blocks.
type slowWriter struct {
	http.ResponseWriter
	text  string
	block func()
}

func (w slowWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w slowWriter) Write(b []byte) (int, error) {
	if strings.Contains(string(b), w.text) {
		w.block()
	}
	return w.ResponseWriter.Write(b)
}

// The timeouts are long because they must not fire. A fake clock would stand still while the timer waits for the write.
func TestASlowClientIsNotChargedToTheUpstream(t *testing.T) {
	t.Parallel()
	const timeout = 4 * time.Second
	var checks []func()
	for _, d := range dialects {
		s, unblocked := style{d, true}, make(chan struct{})
		block := sync.OnceFunc(func() { time.Sleep(timeout + soon); close(unblocked) })
		r := s.startWith(t, setup{writer: func(w http.ResponseWriter) http.ResponseWriter { return slowWriter{w, "Hmm", block} }},
			fast(mock.Think("Hmm"), mock.Wait(unblocked), mock.Pause(soon), mock.Say(goodText))).
			configure(func(c *config.Config) { c.Fuses.StallTimeout, c.Limits.UpstreamTimeout = timeout, timeout })
		wait, _ := r.begin(s.request())
		checks = append(checks, func() { equal(t, "stream", wait().body, string(r.outcome(r.sent(1)).Written)) })
	}
	for _, check := range checks {
		check()
	}
}

func TestASlowUpstreamIsNotChargedToTheClient(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		timed(t, "a pause", func(t *testing.T) {
			s.start(t, fast(mock.Say("a"), mock.Pause(5*time.Minute), mock.Say(goodText))).untouched(s.request())
		})
	})
}

func TestNoBytesCrossBetweenRequests(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r, ownWord := s.start(t), regexp.MustCompile(`client-\d+-`)
		script := func(request mock.Request) mock.Reply {
			word := ownWord.FindString(request.Header.Get("Authorization"))
			if len(s.history(request)) == 1 {
				return fast(mock.Think(word+earlyThought), mock.ThinkForever(unit))
			}
			return fast(mock.Say(word))
		}
		r.upstream.next.Store(&script)
		replies := make([]*reply, 12)
		var clients sync.WaitGroup
		for i := range replies {
			word := fmt.Sprintf("client-%d-", i)
			clients.Go(func() {
				replies[i] = r.post(s.request(user(word+prose(uint64(i), 3000*i+10)+word)), "Authorization", word)
			})
		}
		clients.Wait()
		for i, got := range replies {
			equal(t, "words in the response", slices.Compact(ownWord.FindAllString(got.body, -1)), []string{fmt.Sprintf("client-%d-", i)})
		}
		for _, request := range r.upstream.Requests() {
			equal(t, "words in the request", slices.Compact(ownWord.FindAllString(string(request.Body), -1)), request.Header["Authorization"])
		}
		r.attempts(2 * len(replies))
	})
}
