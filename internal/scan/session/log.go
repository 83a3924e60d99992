package session

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A Log reads a session that is kept as JSON Lines.
type Log struct {
	agent    *Agent
	recorder *recorder
	format   format
	// missed is set if a record that was not understood holds a message of the assistant.
	missed bool
}

type format interface {
	// read reports whether it knows this kind of record.
	read(kind string, record gjson.Result, line int) bool
	flush()
}

// NewLog returns a reader for the log of an agent that Recognise has named.
func NewLog(agent *Agent, out Sink) *Log {
	l := &Log{agent: agent, recorder: &recorder{out: out}}
	switch agent {
	case ClaudeCode:
		l.format = &claudeLog{recorder: l.recorder}
	case Codex:
		l.format = &codexLog{recorder: l.recorder}
	default:
		l.format = &dshLog{recorder: l.recorder}
	}
	return l
}

// Read takes the next record, which is valid JSON.
func (l *Log) Read(record gjson.Result, line int) {
	if !l.format.read(record.Get("type").Str, record, line) && l.recorder.steps == 0 {
		l.missed = l.missed || strings.Contains(record.Raw, `"role":"assistant"`)
	}
}

// Close hands over the last step.
func (l *Log) Close() {
	// Agents add kinds of record with each release. They matter only if the responses have moved there.
	if l.format.flush(); l.missed && l.recorder.steps == 0 {
		l.recorder.out.Unknown(l.agent.Name + "'s log with responses in records of a new kind")
	}
}
