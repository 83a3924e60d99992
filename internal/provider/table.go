package provider

var (
	threeEfforts = []string{"low", "high", "max"}
	fourEfforts  = []string{"low", "medium", "high", "max"}

	thinkingDisabled = Fields{"thinking": `{"type":"disabled"}`}
	effortNone       = Fields{"reasoning_effort": `"none"`}
	enableThinking   = Fields{"enable_thinking": "false"}

	finalMessage = Prefill{Request: Fields{"continue_final_message": "true", "add_generation_prompt": "false"}}
	penalties    = Fields{"frequency_penalty": "0.5", "presence_penalty": "0.5"}

	standardLadder = []Remedy{Nudge, LowerEffort, Clean}
	// dampedLadder was chosen with "make lab".
	dampedLadder = []Remedy{Damp, LowerEffort, Clean}
)

// generic is most often a gateway in front of DeepSeek, so it speaks as DeepSeek does.
var generic = &Provider{
	Name:        "generic",
	Efforts:     threeEfforts,
	ThinkingOff: []Fields{{"thinking": `{"type":"disabled"}`, "reasoning_effort": `"none"`}, thinkingDisabled},
	Damping:     map[string]Fields{"chat": penalties},
	Ladder:      standardLadder,
}

var providers = []*Provider{
	{
		Name: "deepseek", domains: []string{"api.deepseek.com"}, MessagesRoot: "/anthropic",
		Efforts:      threeEfforts,
		ThinkingOff:  []Fields{thinkingDisabled},
		Prefill:      map[string]Prefill{"chat": {Mark: "prefix", Root: "/beta", NoTools: true}},
		StreamsCalls: true,
		Ladder:       standardLadder,
	},
	{
		Name: "vllm", Root: "/v1",
		Efforts:         threeEfforts,
		ThinkingOff:     []Fields{effortNone, {"chat_template_kwargs.thinking": "false", "chat_template_kwargs.enable_thinking": "false"}},
		Prefill:         map[string]Prefill{"chat": finalMessage},
		Damping:         map[string]Fields{"chat": penalties},
		StoresResponses: true,
		Ladder:          standardLadder,
	},
	{
		Name: "sglang", Root: "/v1",
		Efforts:         threeEfforts,
		ThinkingOff:     []Fields{effortNone, {"chat_template_kwargs.thinking": "false"}},
		Prefill:         map[string]Prefill{"chat": {Request: Fields{"continue_final_message": "true"}}},
		Damping:         map[string]Fields{"chat": penalties},
		StoresResponses: true,
		Ladder:          standardLadder,
	},
	{
		Name: "llamacpp", Root: "/v1",
		Efforts:     fourEfforts,
		ThinkingOff: []Fields{{"reasoning_effort": `"none"`, "chat_template_kwargs.enable_thinking": "false"}},
		OneSwitch:   true,
		Prefill:     map[string]Prefill{"chat": {}, "messages": {}, "responses": {}},
		Damping:     map[string]Fields{"chat": penalties, "responses": penalties},
		Ladder:      dampedLadder,
	},
	{
		Name: "ollama", domains: []string{"ollama.com"}, Root: "/v1",
		Efforts:     fourEfforts,
		ThinkingOff: []Fields{effortNone},
		// No prefill: under some templates the model starts again, and nothing in the answer says so.
		Damping: map[string]Fields{"chat": penalties},
		Ladder:  dampedLadder,
	},
	{
		Name: "openrouter", domains: []string{"openrouter.ai"},
		Efforts:     threeEfforts,
		ThinkingOff: []Fields{{"reasoning": `{"enabled":false}`}},
		Prefill:     map[string]Prefill{"chat": {}},
		Damping:     map[string]Fields{"chat": penalties},
		Ladder:      standardLadder,
	},
	{
		Name: "siliconflow", domains: []string{"siliconflow.cn", "siliconflow.com"},
		Efforts:     []string{"high", "max"},
		ThinkingOff: []Fields{enableThinking},
		Damping:     map[string]Fields{"chat": {"frequency_penalty": "0.5"}},
		Ladder:      standardLadder,
	},
	{
		Name: "dashscope", domains: []string{"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"},
		Efforts:         []string{"high", "max"},
		ThinkingOff:     []Fields{enableThinking},
		Prefill:         map[string]Prefill{"chat": {Mark: "partial"}},
		Damping:         map[string]Fields{"chat": {"repetition_penalty": "1.1", "presence_penalty": "0.5"}},
		StoresResponses: true,
		Ladder:          standardLadder,
	},
	{
		Name: "ark", domains: []string{"volces.com", "bytepluses.com"},
		Efforts:         []string{"low", "medium", "high"},
		ThinkingOff:     []Fields{thinkingDisabled},
		Prefill:         map[string]Prefill{"chat": {}},
		Damping:         map[string]Fields{"chat": penalties},
		StoresResponses: true,
		Ladder:          standardLadder,
	},
	{
		Name: "anthropic", domains: []string{"api.anthropic.com"},
		Efforts:            fourEfforts,
		ThinkingOff:        []Fields{thinkingDisabled},
		VerifiesSignatures: true,
		Ladder:             standardLadder,
	},
	generic,
}
