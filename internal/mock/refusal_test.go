package mock_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

const (
	user      = `{"role":"user","content":"hi"}`
	tools     = `"tools":[{"name":"f"}],`
	noThought = `"thinking":{"type":"disabled"},`

	chatCall   = `{"role":"assistant","content":"","tool_calls":[{"id":"a"}]}`
	chatResult = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	chatPrefix = `{"role":"assistant","reasoning_content":"so","prefix":true}`

	thinking   = `{"type":"thinking","thinking":"hm"}`
	textBlock  = `{"type":"text","text":"ok"}`
	toolUse    = `{"type":"tool_use","id":"a"}`
	toolResult = `{"type":"tool_result","tool_use_id":"a"}`

	reasoningItem = `{"type":"reasoning","content":[{"type":"reasoning_text","text":"hm"}]}`
	callItem      = `{"type":"function_call","call_id":"a"}`
	outputItem    = `{"type":"function_call_output","call_id":"a"}`
)

func list(elements ...string) string { return "[" + strings.Join(elements, ",") + "]" }

func from(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":` + list(blocks...) + `}`
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ path, options, history, want string }{
		"not JSON":               {chatPath, `oops`, list(user), "parse"},
		"no messages":            {chatPath, ``, list(), "Empty"},
		"several choices":        {chatPath, `"n":2,`, list(user), "n = 1"},
		"options with no stream": {chatPath, `"stream_options":{},`, list(user), "stream_options"},
		"unknown effort":         {responsesPath, `"reasoning":{"effort":"off"},`, list(user), "effort"},
		"adaptive in Chat":       {chatPath, `"thinking":{"type":"adaptive"},`, list(user), "thinking.type"},
		"adaptive in Messages":   {messagesPath, `"thinking":{"type":"adaptive"},`, list(user), ""},
		"forced tool":            {messagesPath, `"tool_choice":{"type":"any"},`, list(user), "tool_choice"},
		"forced, not thinking":   {chatPath, `"reasoning_effort":"none","tool_choice":"required",`, list(user), ""},

		"Chat: no reasoning":        {chatPath, ``, list(user, chatCall, chatResult), "`reasoning_content`"},
		"Chat: empty reasoning":     {chatPath, ``, list(user, `{"reasoning_content":"",`+chatCall[1:], chatResult), ""},
		"Chat: a nudge lifts it":    {chatPath, tools, list(user, chatCall, chatResult, user), ""},
		"Chat: so does no thinking": {chatPath, noThought, list(user, chatCall, chatResult), ""},
		"Chat: empty assistant":     {chatPath, ``, list(user, `{"role":"assistant","content":null}`, user), "must be set"},
		"Chat: empty calls":         {chatPath, ``, list(user, `{"role":"assistant","content":"","tool_calls":[]}`, user), "empty array"},
		"Chat: duplicate ids":       {chatPath, ``, list(user, `{"role":"assistant","tool_calls":[{"id":"a"},{"id":"a"}]}`), "Duplicate"},
		"Chat: late result":         {chatPath, noThought, list(user, chatCall, user, chatResult), "at once"},
		"Chat: stray result":        {chatPath, ``, list(user, chatResult), "must answer"},
		"Chat: prefix":              {"/beta" + chatPath, ``, list(user, chatPrefix), ""},
		"Chat: prefix outside beta": {chatPath, ``, list(user, chatPrefix), "/beta"},
		"Chat: prefix with tools":   {"/beta" + chatPath, tools, list(user, chatPrefix), "with tools"},

		"Messages: a step":        {messagesPath, tools, list(user, from("assistant", thinking, textBlock, toolUse), from("user", toolResult)), ""},
		"Messages: no thinking":   {messagesPath, ``, list(user, from("assistant", toolUse), from("user", toolResult)), "content[].thinking"},
		"Messages: text lifts it": {messagesPath, ``, list(user, from("assistant", toolUse), from("user", toolResult, textBlock)), ""},
		"Messages: empty content": {messagesPath, ``, list(user, from("assistant"), user), "not be empty"},
		"Messages: unanswered":    {messagesPath, ``, list(user, from("assistant", thinking, toolUse), user), "at once"},
		"Messages: text first":    {messagesPath, ``, list(user, from("assistant", toolUse), from("user", textBlock, toolResult)), "come first"},
		"Messages: text last":     {messagesPath, noThought, list(user, from("assistant", toolUse, textBlock), from("user", toolResult)), "tool_result"},

		"Responses: a step":       {responsesPath, tools, list(user, reasoningItem, from("assistant", textBlock), callItem, outputItem), ""},
		"Responses: no reasoning": {responsesPath, ``, list(user, callItem, outputItem), "reasoning_text"},
		"Responses: unanswered":   {responsesPath, ``, list(user, reasoningItem, callItem), "at once"},
	} {
		u := serve(t, mock.Script(mock.Say("ok")))
		request := `{` + c.options + `"messages":` + c.history + `,"input":` + c.history + `}`
		message := gjson.Get(must(u.post(t, c.path, request)), "error.message").String()
		if !strings.Contains(message, c.want) || (message == "") != (c.want == "") {
			t.Errorf("%s: refusal %q, want %q", name, message, c.want)
		}
		equal(t, name+": recorded refusal", u.Requests()[0].Refusal, message)
	}
}

func TestLenientServerRefusesNothing(t *testing.T) {
	u := serve(t, mock.Reply{Body: "fine"})
	u.Lenient, u.Unrecorded = true, true
	equal(t, "body", must(u.post(t, chatPath, "not JSON")), "fine")
	equal(t, "recorded requests", len(u.Requests()), 0)
}
