package mock

import "fmt"

// responsesGrammar speaks OpenAI Responses.
type responsesGrammar struct {
	*player
	sequence int
	// output holds the items that are done.
	output []string
}

// itemNames are the words in which the kinds of item differ.
type itemNames struct{ idPrefix, itemType, events, field string }

func namesOf(b *block) itemNames {
	switch {
	case b.kind == reasoning:
		return itemNames{"rs", "reasoning", "reasoning_text", "text"}
	case b.kind == text:
		return itemNames{"msg", "message", "output_text", "text"}
	case b.custom:
		return itemNames{"ctc", "custom_tool_call", "custom_tool_call_input", "input"}
	}
	return itemNames{"fc", "function_call", "function_call_arguments", "arguments"}
}

var incompleteReasons = map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}

func (g *responsesGrammar) start() {
	response := g.response("in_progress", "null", "null", "null")
	g.send("created", `"response":%s`, response)
	g.send("in_progress", `"response":%s`, response)
}

func (g *responsesGrammar) open(b *block) {
	g.send("output_item.added", `"output_index":%d,"item":%s`, b.index, g.item(b, "in_progress", nil))
	if b.hasPart() {
		g.send("content_part.added", `%s,"part":%s`, g.place(b), part(b))
	}
}

func (g *responsesGrammar) delta(b *block, s string) {
	g.send(namesOf(b).events+".delta", `%s,"delta":%s%s`, g.place(b), quote(s), textLogprobs(b, b.lastLogprob()))
}

func (g *responsesGrammar) close(b *block) {
	var parts []string
	if names := namesOf(b); b.kind != opaque {
		g.send(names.events+".done", `%s,%q:%s%s`,
			g.place(b), names.field, quote(b.content.String()), textLogprobs(b, array(b.logprobs)))
	}
	if b.hasPart() {
		parts = []string{part(b)}
		g.send("content_part.done", `%s,"part":%s`, g.place(b), parts[0])
	}
	status := "completed"
	if g.ended {
		status = g.status()
	}
	item := g.item(b, status, parts)
	g.output = append(g.output, item)
	g.send("output_item.done", `"output_index":%d,"item":%s`, b.index, item)
}

func (g *responsesGrammar) finish() { g.send(g.status(), `"response":%s`, g.body()) }

func (g *responsesGrammar) errorEvent(message string) {
	failure := fmt.Sprintf(`{"code":"server_error","message":%s}`, quote(message))
	g.send("failed", `"response":%s`, g.response("failed", failure, "null", "null"))
}

func (g *responsesGrammar) body() string {
	details := "null"
	if g.status() == "incomplete" {
		details = fmt.Sprintf(`{"reason":%q}`, incompleteReasons[g.reason()])
	}
	u := g.usage()
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}`,
		u.Input, u.Cached, u.Output, u.Reasoning, u.Input+u.Output)
	return g.response(g.status(), "null", details, usage)
}

func (g *responsesGrammar) status() string {
	if incompleteReasons[g.reason()] != "" && !g.quirks.alwaysCompleted {
		return "incomplete"
	}
	return "completed"
}

func (g *responsesGrammar) send(name, fields string, args ...any) {
	name = "response." + name
	if g.namedEvent(name, fmt.Sprintf(`{"type":%q,%s,"sequence_number":%d}`, name, fmt.Sprintf(fields, args...), g.sequence)) {
		g.sequence++
	}
}

func (g *responsesGrammar) response(status, failure, incompleteDetails, usage string) string {
	return fmt.Sprintf(`{"id":%s,"object":"response","created_at":%d,"status":%q,"error":%s,"incomplete_details":%s,`+
		`"model":%s,"output":%s,"store":false,"usage":%s}`,
		quote(g.id), created, status, failure, incompleteDetails, quote(g.request.model()), array(g.output), usage)
}

func (g *responsesGrammar) itemID(b *block) string {
	if b.kind == call && g.quirks.callIDNamesItem {
		return quote(b.callID)
	}
	return quote(fmt.Sprintf("%s_%s_%d", namesOf(b).idPrefix, g.id, b.index))
}

// place holds the fields by which an event names its item and part.
func (g *responsesGrammar) place(b *block) string {
	place := fmt.Sprintf(`"item_id":%s,"output_index":%d`, g.itemID(b), b.index)
	if b.hasPart() {
		place += `,"content_index":0`
	}
	return place
}

func (g *responsesGrammar) item(b *block, status string, parts []string) string {
	names := namesOf(b)
	var fields string
	switch b.kind {
	case reasoning:
		if g.quirks.summaries {
			return summaryItem(g.itemID(b), b.content.String())
		}
		fields = fmt.Sprintf(`"summary":[],"content":%s,"encrypted_content":%s`, array(parts), quote(g.id+"-0"))
	case text:
		fields = `"role":"assistant","phase":"final_answer","content":` + array(parts)
	case call:
		fields = fmt.Sprintf(`"call_id":%s,"name":%s,%q:%s`, quote(b.callID), quote(b.name), names.field, quote(b.content.String()))
	default:
		return b.object
	}
	if b.kind == call && g.quirks.callIDNamesItem {
		return fmt.Sprintf(`{"type":%q,"status":%q,%s}`, names.itemType, status, fields)
	}
	return fmt.Sprintf(`{"type":%q,"id":%s,"status":%q,%s}`, names.itemType, g.itemID(b), status, fields)
}

func (b *block) hasPart() bool { return b.kind == reasoning || b.kind == text }

func part(b *block) string {
	if b.kind == reasoning {
		return fmt.Sprintf(`{"type":"reasoning_text","text":%s}`, quote(b.content.String()))
	}
	return fmt.Sprintf(`{"type":"output_text","text":%s,"annotations":[],"logprobs":%s}`, quote(b.content.String()), array(b.logprobs))
}

// textLogprobs is the field that only the events of visible text have.
func textLogprobs(b *block, logprobs string) string {
	if b.kind != text {
		return ""
	}
	return `,"logprobs":` + logprobs
}
