package soak

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"loopproxy/internal/mock"
)

// reader is a strict client. It shares no code with the proxy.
type reader struct {
	id   string
	text strings.Builder
	// arguments holds each tool call's, by its index or its block's.
	arguments map[int64]string
	// blocks have been opened, and open says that the last has not been closed.
	blocks       int64
	nextSequence int64

	open, stopped, done bool
}

// validate returns the visible text of a stream that is one whole, valid response.
func validate(dialect string, stream []byte) (string, error) {
	r := &reader{arguments: map[int64]string{}}
	read := map[string]func(string, gjson.Result) error{mock.Chat: r.chat, mock.Messages: r.messages, mock.Responses: r.responses}[dialect]
	for event, err := range sse.Read(bytes.NewReader(stream), &sse.ReadConfig{MaxEventSize: mebibyte}) {
		data := gjson.Parse(event.Data)
		switch {
		case err != nil:
			return "", err
		case r.done:
			err = errors.New("an event follows the end")
		case dialect == mock.Chat && event.Data == "[DONE]":
			r.done = true
		case !gjson.Valid(event.Data) || data.Get("type").String() != event.Type:
			err = errors.New("an event is malformed")
		default:
			err = read(event.Type, data)
		}
		if err != nil {
			return "", fmt.Errorf("%w: %.300s", err, event.Data)
		}
	}
	return r.text.String(), r.complete()
}

func (r *reader) complete() error {
	for _, arguments := range r.arguments {
		if !gjson.Valid(arguments) {
			return errors.New("half a tool call reached the client")
		}
	}
	return cmp.Or(
		unless(r.stopped && r.done && !r.open, "the stream has no whole ending"),
		unless(r.text.Len() > 0 || len(r.arguments) > 0, "the turn is silent"),
	)
}

func (r *reader) chat(_ string, chunk gjson.Result) error {
	r.id = cmp.Or(r.id, chunk.Get("id").String())
	if r.stopped || chunk.Get("id").String() != r.id || chunk.Get("error").Exists() {
		return errors.New("a chunk is an error, follows the finish or has another id")
	}
	choice := chunk.Get("choices.0")
	r.text.WriteString(choice.Get("delta.content").String())
	for _, call := range choice.Get("delta.tool_calls").Array() {
		index := call.Get("index").Int()
		if call.Get("id").String() != "" {
			r.blocks++
		}
		if index != r.blocks-1 {
			return errors.New("tool indexes are not dense")
		}
		r.arguments[index] += call.Get("function.arguments").String()
	}
	r.stopped = choice.Get("finish_reason").String() != ""
	return nil
}

func (r *reader) messages(name string, event gjson.Result) error {
	index := event.Get("index").Int()
	switch name {
	case "ping":
		return nil
	case "message_start":
		return r.start(event.Get("message.id").String())
	case "content_block_start":
		return r.openBlock(index)
	case "content_block_delta":
		r.text.WriteString(event.Get("delta.text").String())
		if piece := event.Get("delta.partial_json"); piece.Exists() {
			r.arguments[index] += piece.String()
		}
		return r.inBlock(index)
	case "content_block_stop":
		return r.closeBlock(index)
	case "message_delta":
		err := unless(!r.stopped && !r.open && event.Get("usage.output_tokens").Exists(), "the stop is misplaced or has no usage")
		r.stopped = event.Get("delta.stop_reason").String() != ""
		return err
	case "message_stop":
		r.done = true
		return nil
	}
	return errors.New("unexpected event")
}

func (r *reader) responses(name string, event gjson.Result) error {
	if event.Get("sequence_number").Int() != r.nextSequence {
		return fmt.Errorf("want sequence number %d", r.nextSequence)
	}
	r.nextSequence++
	index, response := event.Get("output_index").Int(), event.Get("response")
	switch strings.TrimPrefix(name, "response.") {
	case "keepalive":
		return nil
	case "created":
		return r.start(response.Get("id").String())
	case "in_progress":
		return unless(r.blocks == 0, "the response starts again")
	case "output_item.added":
		return r.openBlock(index)
	case "output_item.done":
		if arguments := event.Get("item.arguments"); arguments.Exists() {
			r.arguments[index] = arguments.String()
		}
		return r.closeBlock(index)
	case "output_text.delta":
		r.text.WriteString(event.Get("delta").String())
	case "completed":
		r.stopped, r.done = true, true
		return unless(response.Get("id").String() == r.id && response.Get("output.#").Int() == r.blocks,
			"the final response has another id or other items")
	}
	return cmp.Or(unless(event.Get("output_index").Exists(), "unexpected event"), r.inBlock(index))
}

func (r *reader) start(id string) error {
	err := unless(r.id == "" && id != "", "the response starts again")
	r.id = id
	return err
}

func (r *reader) openBlock(index int64) error {
	err := unless(r.id != "" && !r.open && !r.stopped && index == r.blocks, "a block opens out of order")
	r.open = true
	r.blocks++
	return err
}

func (r *reader) inBlock(index int64) error {
	return unless(r.open && index == r.blocks-1, "an event belongs to no open block")
}

func (r *reader) closeBlock(index int64) error {
	err := r.inBlock(index)
	r.open = false
	return err
}
