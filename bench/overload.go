package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

const (
	memoryCap = 512 * mebibyte
	// goMemoryLimit is the 90% of the cap that loopproxy sets for itself in a container.
	goMemoryLimit   = "GOMEMLIMIT=460MiB"
	overloadClients = 24
	overloadRounds  = 4
)

// flood is a load that would take many times the cap if it were all let in.
type flood struct {
	name    string
	request []byte
	// answer is how the upstream goes on after a pause.
	answer []byte
}

func floods() []flood {
	c := traffic.Case{Dialect: mock.Chat, Language: "en"}
	small := c.Request(true, "Go.")
	answer := c.Render(small, mock.Script(mock.Say("Done.")))
	steps := func(n int, reasoning string) [][]byte {
		all := make([][]byte, n)
		for i := range all {
			all[i] = c.Step(i, fmt.Sprint(i, reasoning), "", c.ProseBytes(uint64(i), stepBytes/2))
		}
		return all
	}
	return []flood{
		{"histories of 40 MB", c.Request(true, "Go.", steps(5000, c.ProseBytes(1, stepBytes/2))...), answer},
		{"histories of 40 MB, nearly all loop", c.Request(true, "Go.", steps(40, strings.Repeat(c.LoopUnit(), 1e6/len(c.LoopUnit())))...), answer},
		{"one message of 60 MB", c.Request(true, strings.Repeat("a", 60e6)), answer},
		{"3 million empty messages", []byte(`{"stream":true,"messages":[` + strings.Repeat("{},", 3e6) + "{}]}"), answer},
		{"an upstream line of 40 MB", small, bytes.Repeat([]byte("x"), 40e6)},
	}
}

// overload runs each flood against a new process with default settings, and
// fails if its peak memory passes the cap.
func overload(ctx context.Context, out io.Writer, launcher *target.Launcher) error {
	launcher.Env = []string{goMemoryLimit}
	fmt.Fprintln(out, "| load | served | refused | peak memory, MiB |\n|---|--:|--:|--:|")
	var err error
	for _, f := range floods() {
		err = errors.Join(err, f.run(ctx, out, launcher))
	}
	return err
}

func (f flood) run(ctx context.Context, out io.Writer, launcher *target.Launcher) error {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(300 * time.Millisecond) // so that requests pile up
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(f.answer)
	}))
	defer upstream.Close()
	proxy, err := launcher.Start(ctx, target.Loopproxy, upstream.Listener.Addr().String())
	if err != nil {
		return err
	}
	defer proxy.Stop()

	var served, refused atomic.Int64
	err = each(overloadClients*overloadRounds, overloadClients, func(int) error {
		response, err := http.Post(proxy.URL+"/chat/completions", "application/json", bytes.NewReader(f.request))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		switch n, err := io.Copy(io.Discard, response.Body); {
		case err == nil && response.StatusCode == http.StatusServiceUnavailable:
			refused.Add(1)
		case err == nil && response.StatusCode == http.StatusOK && int(n) == len(f.answer):
			served.Add(1)
		default:
			return errors.Join(fmt.Errorf("status %d with %d bytes", response.StatusCode, n), err)
		}
		return nil
	})
	usage, usageErr := proxy.Usage()
	fmt.Fprintf(out, "| %s | %d | %d | %.0f |\n", f.name, served.Load(), refused.Load(), usage.Peak/mebibyte)
	if err = errors.Join(err, usageErr); err == nil && (usage.Peak > memoryCap || served.Load() == 0) {
		err = errors.New("it passed the cap, or served nothing")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}
