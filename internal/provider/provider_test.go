package provider

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct{ setting, host, want string }{
		{Auto, "api.deepseek.com", "deepseek"},
		{Auto, "API.DeepSeek.com.:443", "deepseek"},
		{Auto, "ark.cn-beijing.volces.com", "ark"},
		{Auto, "notollama.com", "generic"},
		{Auto, "api.deepseek.com.example.org", "generic"},
		{Auto, "127.0.0.1:8080", "generic"},
		{"llamacpp", "api.deepseek.com", "llamacpp"},
	} {
		if got := Choose(c.setting, &url.URL{Host: c.host}).Name; got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.setting, c.host, got, c.want)
		}
	}
}

func TestLowerThanSkipsNamesThatChangeNothing(t *testing.T) {
	for _, c := range []struct{ provider, effort, want string }{
		{"ollama", "high", "medium"},
		{"ollama", "", "low"},
		{"ollama", "low", ""},
		{"ollama", "none", ""},
		{"deepseek", "xhigh", "low"},
		{"siliconflow", "high", ""},
	} {
		if got := Choose(c.provider, &url.URL{}).LowerThan(c.effort); got != c.want {
			t.Errorf("%s below %q: got %q, want %q", c.provider, c.effort, got, c.want)
		}
	}
}

// Fields are spliced into requests unchecked, so a slip here would break every retry.
func TestFieldsAreJSON(t *testing.T) {
	for _, p := range providers {
		all := slices.AppendSeq(slices.Clone(p.ThinkingOff), maps.Values(p.Damping))
		for _, prefill := range p.Prefill {
			all = append(all, prefill.Request)
		}
		for _, fields := range all {
			for path, value := range fields {
				if !json.Valid([]byte(value)) {
					t.Errorf("%s sets %s to %s", p.Name, path, value)
				}
			}
		}
	}
}

func TestDefaultLaddersHoldOnlyWhatTheHostCanDo(t *testing.T) {
	for _, p := range providers {
		if slices.Contains(p.Ladder, Continue) && p.Prefill == nil || slices.Contains(p.Ladder, Damp) && p.Damping == nil || len(p.Ladder) == 0 {
			t.Errorf("%s has the ladder %v", p.Name, p.Ladder)
		}
	}
}
