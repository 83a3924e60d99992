package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"loopproxy/bench/target"
)

const (
	memoryCap = 512 * mebibyte
	// goMemoryLimit is the 90% of the cap that loopproxy sets for itself in a container.
	goMemoryLimit = "GOMEMLIMIT=460MiB"
	// So many clients send at once, and the upstream is given this long to pile its answers up.
	uploaders = 32
	pileUp    = 3 * time.Second
	// A retry stays in memory until the upstream answers, which takes this long.
	promptTime = 500 * time.Millisecond
)

// overload runs the floods whose names hold a text, each against a new process with default settings.
// It fails if a request is not served, or if the peak memory passes the cap.
func overload(ctx context.Context, out io.Writer, launcher *target.Launcher, named string) (err error) {
	fmt.Fprintln(out, "| load | served | of them with less guarding | peak memory, MiB |\n|---|--:|--:|--:|")
	for _, f := range floods() {
		if !strings.Contains(f.name, named) {
			continue
		}
		launcher.Env = append(slices.Clip(f.env), goMemoryLimit)
		if fault := f.run(ctx, out, launcher); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", f.name, fault))
		}
	}
	return err
}

func (f flood) run(ctx context.Context, out io.Writer, launcher *target.Launcher) error {
	allOpen := make(chan struct{})
	upstream := serve(f.upstream(allOpen), false)
	defer upstream.Close()
	proxy, err := launcher.Start(ctx, target.Loopproxy, upstream)
	if err != nil {
		return err
	}
	defer proxy.Stop()

	var served atomic.Int64
	turns, opened := make(chan struct{}, uploaders), make(chan struct{})
	go func() {
		for range f.clients {
			<-opened
		}
		time.Sleep(pileUp)
		close(allOpen)
	}()
	err = each(f.clients, f.clients, func(client int) error {
		turns <- struct{}{}
		if f.isBody { // whose headers wait for its end
			opened <- struct{}{}
		}
		response, err := http.Post(proxy.URL+"/chat/completions", "application/json", bytes.NewReader(f.request(client)))
		if <-turns; !f.isBody {
			opened <- struct{}{}
		}
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if f.stalls {
			<-allOpen
		}
		if err := f.check(response); err != nil {
			return err
		}
		served.Add(1)
		return nil
	})
	usage, usageErr := proxy.Usage()
	unguarded, metricsErr := proxy.Metrics(ctx, "loopproxy_unguarded_total")
	if metricsErr != nil {
		return errors.Join(err, metricsErr)
	}
	fmt.Fprintf(out, "| %s | %d | %.0f | %.0f |\n", f.name, served.Load(), unguarded[0], usage.Peak/mebibyte)
	if err = errors.Join(err, usageErr); err == nil && usage.Peak > memoryCap {
		return errors.New("it passed the cap")
	}
	return err
}

func (f flood) check(response *http.Response) error {
	if f.cure != nil {
		answer, err := io.ReadAll(response.Body)
		// One that found no memory is relayed as it is.
		if err == nil && !bytes.Contains(answer, []byte(recovered)) && !bytes.HasSuffix(answer, f.rest) {
			err = fmt.Errorf("status %d, and the loop was neither cured nor relayed", response.StatusCode)
		}
		return err
	}
	// Heartbeats may have been added.
	n, err := io.Copy(io.Discard, response.Body)
	if err != nil || response.StatusCode != http.StatusOK || int(n) < len(f.opening)+len(f.rest) {
		return errors.Join(fmt.Errorf("status %d with %d bytes", response.StatusCode, n), err)
	}
	return nil
}

func (f flood) upstream(allOpen <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if w.Header().Set("Content-Type", "text/event-stream"); f.isBody {
			w.Header().Set("Content-Type", "application/json")
		}
		select {
		case <-allOpen:
			if f.cure != nil {
				time.Sleep(promptTime)
				_, _ = w.Write(f.cure)
				return
			}
		default:
		}
		_, _ = w.Write(f.opening) // the client counts what arrives
		if _ = http.NewResponseController(w).Flush(); !f.stalls {
			<-allOpen
		}
		_, _ = w.Write(f.rest)
	}
}
