package dialect

import (
	"strings"

	"loopproxy/internal/rawjson"
)

// switches are the ways in which clients turn thinking on and off, with the value for off. Hosts take theirs in every dialect.
var switches = []struct{ path, off string }{
	{"thinking.type", `"disabled"`},
	{"enable_thinking", "false"},
	{"chat_template_kwargs.thinking", "false"},
	{"chat_template_kwargs.enable_thinking", "false"},
	{"reasoning.enabled", "false"},
	{"think", "false"},
}

func (r *Request) at(path string) rawjson.Value {
	keys := strings.Split(path, ".")
	return r.Get(keys[0], keys[1:]...)
}

// FirstSwitch reports whether the client has sent a switch for thinking, and whether the first is off.
func (r *Request) FirstSwitch() (sent, off bool) {
	for _, s := range switches {
		if value := r.at(s.path); value.IsSet() {
			return true, string(value) == s.off
		}
	}
	return false, false
}

func (p *Patch) turnSwitchesOff() {
	for _, s := range switches {
		if p.Request.at(s.path).IsSet() {
			p.Set(s.path, rawjson.Value(s.off))
		}
	}
}
