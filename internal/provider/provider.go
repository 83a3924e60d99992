// Package provider is the table of how hosts differ.
package provider

import (
	"net/url"
	"slices"
	"strings"
)

// Auto is the setting that chooses a provider by the upstream's host.
const Auto = "auto"

// Fields are JSON values to set in a request, by their dotted path.
type Fields map[string]string

// Prefill is how a host is told to continue the last assistant message.
type Prefill struct {
	// Request has fields of the request, and Mark is a field of the message that is set to true.
	Request Fields
	Mark    string
	// Root replaces the base path.
	Root string
	// NoTools is set if a request with tools is refused.
	NoTools bool
}

// Provider is one kind of host. Its maps are by the dialect's name; a missing entry means that the host cannot.
type Provider struct {
	Name string
	// domains are those of its hosts.
	domains []string
	// Root is the path below which it serves the API, if it does so nowhere else.
	Root string
	// MessagesRoot goes in front of /v1/messages at its own domain.
	MessagesRoot string

	// Efforts are the names that differ in effect, lowest first.
	Efforts []string
	// ThinkingOff has the ways to stop thinking in Chat, the next of which is tried if one is refused.
	// The other dialects have a way of their own, which is all that they get unless OneSwitch is set.
	ThinkingOff []Fields
	OneSwitch   bool
	Prefill     map[string]Prefill
	Damping     map[string]Fields

	// StreamsCalls is set if it is never silent while it writes a call, so that silence is a stall.
	StreamsCalls       bool
	VerifiesSignatures bool
	// StoresResponses is set if it may resolve the id of a response later.
	StoresResponses bool

	Ladder []Remedy
}

// Names lists what the provider setting takes.
func Names() []string {
	names := []string{Auto}
	for _, p := range providers {
		names = append(names, p.Name)
	}
	return names
}

// Choose returns the provider of that name, or for Auto that of the upstream's host.
func Choose(name string, upstream *url.URL) *Provider {
	for _, p := range providers {
		if p.Name == name || name == Auto && p.Owns(upstream) {
			return p
		}
	}
	return generic
}

// Owns reports whether an upstream is one of the provider's own hosts.
func (p *Provider) Owns(upstream *url.URL) bool {
	host := "." + strings.ToLower(strings.TrimSuffix(upstream.Hostname(), "."))
	return slices.ContainsFunc(p.domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// Verifies reports whether a model's signatures are checked. A gateway names the maker whom it passes them on to.
func (p *Provider) Verifies(model string) bool {
	return p.VerifiesSignatures || strings.Contains(model, "anthropic/") || strings.Contains(model, "anthropic.")
}

// IsGuess reports whether the host is unknown, so that a client's own fields are better evidence than ours.
func (p *Provider) IsGuess() bool { return p == generic }

var effortRanks = map[string]int{"minimal": 1, "low": 2, "medium": 3, "high": 4, "xhigh": 4, "max": 5, "ultra": 5}

// LowerThan returns the next effort down, or "" if there is none. A request that names no effort gets
// "low", the only one that cannot be above the host's default.
func (p *Provider) LowerThan(effort string) string {
	if effort == "" {
		effort = "medium"
	}
	for _, lower := range slices.Backward(p.Efforts) {
		if effortRanks[lower] < effortRanks[effort] {
			return lower
		}
	}
	return ""
}
