package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"loopproxy/live/rig"
)

const (
	seed           = 1
	requestTimeout = 30 * time.Minute
	replayPace     = 10 * time.Millisecond
)

// experiment sends prompts to one model, through the tap.
type experiment struct {
	options
	key string
	tap *rig.Tap
}

// runArm returns a result for each prompt.
func (e *experiment) runArm(ctx context.Context, a arm, prompts []prompt) ([]result, error) {
	origin, pace := e.tap.URL, time.Duration(0)
	if a.binary != "" {
		proxy, err := rig.StartProxy(ctx, rig.ProxySettings{Binary: a.binary, Config: a.config, Upstream: origin, Provider: e.provider})
		if err != nil {
			return nil, err
		}
		defer proxy.Stop()
		origin, pace = proxy.URL, replayPace
	}
	fmt.Fprintf(os.Stderr, "%s: %d prompts\n", a.name, len(prompts))
	var results []result
	for i, p := range prompts {
		transport := &recorder{dir: e.cache, pace: pace}
		e.tap.Use(transport)
		client, err := e.ask(ctx, origin, p)
		exchanges := e.tap.Take()
		if errors.Is(transport.failure, errTooShort) {
			// It is gone now, so the server is asked. That takes a fresh proxy: this one remembers the failure.
			rest, err := e.runArm(ctx, a, prompts[i:])
			return append(results, rest...), err
		}
		if err = errors.Join(err, transport.failure); err != nil {
			return nil, fmt.Errorf("%q: %w", p.Text, err)
		}
		r := result{Arm: a.name, Prompt: p.Text, Client: client}
		for _, exchange := range exchanges {
			r.Attempts = append(r.Attempts, readCompletion(exchange.Status, exchange.Response))
		}
		results = append(results, r)
	}
	return results, nil
}

func (e *experiment) request(p prompt) []byte {
	type object = map[string]any
	body, _ := json.Marshal(object{ // these types always encode
		"model": e.model, "max_tokens": e.maxTokens, "temperature": e.temperature, "seed": seed,
		"stream": true, "stream_options": object{"include_usage": true},
		"messages": []object{{"role": "system", "content": rig.System}, {"role": "user", "content": p.Text}},
	})
	return body
}

func (e *experiment) ask(ctx context.Context, origin string, p prompt) (completion, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+"/v1/chat/completions", bytes.NewReader(e.request(p)))
	if err != nil {
		return completion{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+e.key)
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err != nil {
		return completion{}, err
	}
	defer response.Body.Close()
	stream, err := io.ReadAll(response.Body)
	if err != nil {
		return completion{}, err
	}
	if response.StatusCode != http.StatusOK {
		return completion{}, fmt.Errorf("%s: %s", response.Status, stream)
	}
	return readCompletion(response.StatusCode, stream), nil
}
