// Package dialect says what the proxy needs of an API's grammar, and has what the grammars share.
// Each has a package below this one, and package dialects lists them.
package dialect

import (
	"bytes"

	"loopproxy/internal/rawjson"
)

// Dialect is one grammar of model calls.
type Dialect struct {
	// Name labels it in logs, metrics and the table of providers.
	Name string
	// Endpoint is the path that an SDK adds to its base URL, and Suffix what any path to it ends in.
	Endpoint, Suffix string
	// ModelOptional is set if no other API has such a path, so that a call need not name its model.
	ModelOptional bool

	History      History
	NewDecoder   func() Decoder
	NewEncoder   func(Audience) Encoder
	NewAssembler func() Assembler
	// ReadBody returns the answer in a body that did not stream as one last event, if it holds one.
	ReadBody func(rawjson.Value) (Event, Facts, bool)
	// EnsureReasoning gives the answer in a body some reasoning, unless it has its own.
	EnsureReasoning func(body rawjson.Value, reasoning string) rawjson.Value
	// ErrorBody words an error that the proxy originates.
	ErrorBody func(status int, code, message string) []byte
}

// Decoder reads one attempt.
type Decoder interface {
	// Read fills event from a frame. The event is valid as long as the frame.
	Read(frame []byte, event *Event)
	Facts() Facts
}

// Facts are what an attempt has shown of itself and its host.
type Facts struct {
	Usage Usage
	// ID is the upstream's name for the response.
	ID string
	// ReasoningField is where a Chat host puts reasoning, and ReasoningDetails whether it is in that list too.
	ReasoningField   string
	ReasoningDetails bool
}

// Usage counts tokens. Input includes Cached, and Output includes Reasoning.
type Usage struct{ Input, Cached, Output, Reasoning int }

// Audience is what an encoder must know of the client and the host.
type Audience struct {
	// Model names a response that has to be made up without any upstream event.
	Model string
	// ReadsLastMessage is set for a client that takes only the last message for the answer.
	ReadsLastMessage bool
	// VerifiesSignatures and StoresResponses are the host's habits.
	VerifiesSignatures, StoresResponses bool
}

// Encoder writes one response, made of one or more attempts. An event that is read may be forwarded
// later or never, so all that it writes follows from what was forwarded.
type Encoder interface {
	// Forward relays an event: byte for byte, until the first Splice.
	Forward(out *bytes.Buffer, event *Event)
	// Interrupt comes when an attempt is cut, ahead of any words or ending of ours.
	Interrupt(Facts)
	// Open reports whether a channel has an open block, and how many bytes the model has added to it
	// since the last words of ours.
	Open(Channel) (size int, open bool)
	// Say adds to the channel's open block, or to a new one.
	Say(out *bytes.Buffer, note Note)
	// Splice closes the open blocks. Events that follow are a new attempt's.
	Splice(out *bytes.Buffer)
	Heartbeat(out *bytes.Buffer)

	// The endings of a response that we changed. Each writes all but the last event, and returns that.

	// Complete ends as a retry did. Its End event may be nil, since hosts leave that out.
	Complete(out *bytes.Buffer, end *Event) (last []byte)
	// Stop ends as a success, for one of the reasons Normal, Called and Limit.
	Stop(out *bytes.Buffer, reason Stop, u Usage) (last []byte)
	// Fail ends with an error that clients do not retry. A call that is open stays so.
	Fail(out *bytes.Buffer, message string, u Usage) (last []byte)
}

// Note is text that we write into a stream.
type Note struct {
	Channel Channel
	Text    string
	// Theirs is set if the text is the model's own.
	Theirs bool
	// Where a dialect restates a block at its end, the last Retract bytes of
	// the block are left out and Restated, if set, stands for Text.
	Retract  int
	Restated string
}

// Assembler builds the body that a request which did not stream would have got.
type Assembler interface {
	// Add fails on an event whose place in the body is not known.
	Add(event *Event) error
	Body() []byte
}
