package mock

import "strings"

// Host is a server that offers DeepSeek's models over Chat Completions.
type Host string

// The hosts that a reply can imitate.
const (
	// DeepSeek is the default: reasoning_content, and usage in the last chunk.
	DeepSeek Host = ""
	// VLLM sends reasoning, and usage in a chunk with no choices if it was asked for.
	VLLM Host = "vllm"
	// SGLang is VLLM with reasoning_content, and a null id and name on later tool deltas.
	SGLang Host = "sglang"
	// Ollama sends reasoning beside an empty content, the role in every chunk, no opening chunk, and whole tool calls.
	Ollama Host = "ollama"
	// LlamaServer is llama.cpp as it comes: reasoning_content, a null content first, and an empty last delta.
	LlamaServer Host = "llama-server"
	// LlamaCpp is llama.cpp told to leave reasoning in content, between <think> and </think>.
	LlamaCpp Host = "llama.cpp"
	// NoParser leaves reasoning in content with only a closing tag, as vLLM and
	// SGLang do without a reasoning parser.
	NoParser Host = "no-parser"
	// OpenRouter sends reasoning twice, the second time in reasoning_details, with
	// comments, and a trailing usage chunk that repeats the finish reason.
	OpenRouter Host = "openrouter"
	// SiliconFlow sends reasoning_content, and an empty id and name on later tool deltas.
	SiliconFlow Host = "siliconflow"
	// Gateway has no space after "data:", CRLF line ends, bare "data:" heartbeats and no [DONE].
	Gateway Host = "gateway"
)

// Hosts lists every Host.
func Hosts() []Host {
	return []Host{DeepSeek, VLLM, SGLang, Ollama, LlamaServer, LlamaCpp, NoParser, OpenRouter, SiliconFlow, Gateway}
}

type usagePlace uint8

const (
	usageWithFinish  usagePlace = iota
	usageAlone                  // after the finish, with no choices, and only if asked for
	usageAfterFinish            // after the finish, which it repeats
)

// style is what sets a host apart. In its templates, %s is a JSON string.
type style struct {
	// reasoning holds a delta's fields for reasoning. If it is empty, reasoning
	// goes in content, between the tags.
	reasoning         string
	openTag, closeTag string
	// reasoningField is where a whole message has its reasoning.
	reasoningField string
	text           string
	// blankID is the id and name of a tool delta after the first, if it has them.
	blankID   string
	usage     usagePlace
	keepAlive string

	roleAlways, wholeCalls, details, terse, noOpening, emptyEnds bool
}

const (
	deepSeekReasoning = `"content":null,"reasoning_content":%s`
	deepSeekText      = `"content":%s,"reasoning_content":null`
	plainText         = `"content":%s`
)

var styles = map[Host]style{
	DeepSeek: {reasoning: deepSeekReasoning, reasoningField: "reasoning_content", text: deepSeekText},
	VLLM:     {reasoning: `"reasoning":%s`, reasoningField: "reasoning", text: plainText, usage: usageAlone},
	SGLang: {
		reasoning: deepSeekReasoning, reasoningField: "reasoning_content", text: deepSeekText,
		usage: usageAlone, blankID: "null",
	},
	Ollama: {
		reasoning: `"content":"","reasoning":%s`, reasoningField: "reasoning", text: plainText,
		usage: usageAlone, roleAlways: true, wholeCalls: true, noOpening: true,
	},
	LlamaServer: {
		reasoning: `"reasoning_content":%s`, reasoningField: "reasoning_content", text: plainText,
		usage: usageAlone, emptyEnds: true,
	},
	LlamaCpp: {openTag: "<think>", closeTag: "</think>", text: plainText, usage: usageAlone},
	NoParser: {closeTag: "</think>", text: plainText, usage: usageAlone},
	OpenRouter: {
		reasoning: `"content":"","reasoning":%s`, reasoningField: "reasoning", text: `"content":%s,"reasoning":null`,
		usage: usageAfterFinish, keepAlive: ": OPENROUTER PROCESSING", roleAlways: true, details: true,
	},
	SiliconFlow: {reasoning: deepSeekReasoning, reasoningField: "reasoning_content", text: deepSeekText, blankID: `""`},
	Gateway: {
		reasoning: deepSeekReasoning, reasoningField: "reasoning_content", text: deepSeekText,
		keepAlive: "data:", terse: true,
	},
}

// frame respells an event as the host sends it.
func (s style) frame(event string) []byte {
	if s.terse {
		event = strings.ReplaceAll(strings.Replace(event, "data: ", "data:", 1), "\n", "\r\n")
	}
	return []byte(event)
}
