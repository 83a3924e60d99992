package provider

// Remedy is one way to ask again after a cut.
type Remedy string

// The remedies.
const (
	// Resample sends the same request again.
	Resample Remedy = "resample"
	// Nudge adds the healthy part, and a message that asks for one call or the answer.
	Nudge Remedy = "nudge"
	// Continue gives the healthy part as a prefill.
	Continue Remedy = "continue"
	// Damp adds the host's parameters against repetition.
	Damp Remedy = "damp"
	// LowerEffort keeps the head of the reasoning and asks for one step less, or goes to the fallback.
	LowerEffort Remedy = "lower-effort"
	// Clean switches thinking off and removes all earlier reasoning.
	Clean Remedy = "clean"
)

// Remedies lists every remedy.
var Remedies = []Remedy{Resample, Nudge, Continue, Damp, LowerEffort, Clean}
