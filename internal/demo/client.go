package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

type message struct {
	Role      string `json:"role"`
	Content   string `json:"content"`
	Reasoning string `json:"reasoning_content,omitempty"`
}

// client is an ordinary Chat client that replays its history, as agents do.
type client struct {
	url     string
	history []message
}

// ask streams one answer to show, and returns it with the bytes that carried it.
func (c *client) ask(ctx context.Context, question string, show func(delta message)) (message, []byte, error) {
	c.history = append(c.history, message{Role: "user", Content: question})
	stream, err := c.post(ctx)
	if err != nil {
		return message{}, nil, err
	}
	defer stream.Close()

	var raw bytes.Buffer
	answer := message{Role: "assistant"}
	for event, err := range sse.Read(io.TeeReader(stream, &raw), nil) {
		if err != nil {
			return message{}, nil, err
		}
		fields := gjson.Get(event.Data, "choices.0.delta")
		delta := message{Content: fields.Get("content").String(), Reasoning: fields.Get("reasoning_content").String()}
		answer.Content += delta.Content
		answer.Reasoning += delta.Reasoning
		show(delta)
	}
	c.history = append(c.history, answer)
	return answer, raw.Bytes(), nil
}

func (c *client) post(ctx context.Context) (io.ReadCloser, error) {
	body, err := json.Marshal(map[string]any{
		"model": "deepseek-flash", "stream": true, "max_tokens": clientTokenLimit, "messages": c.history,
	})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request) // it uses no HTTP proxy for a loopback address
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the proxy answered %s", response.Status)
	}
	return response.Body, nil
}
