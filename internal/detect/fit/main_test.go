package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type record map[string]any

func writeCorpus(t *testing.T, records ...record) string {
	var lines strings.Builder
	for _, r := range records {
		if err := json.NewEncoder(&lines).Encode(r); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "corpus.jsonl")
	if err := os.WriteFile(path, []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Only one source shows that the allowance is too small, so that source is still cut when it is left out.
func TestFitCannotUseTheSourceThatItLeavesOut(t *testing.T) {
	const unit = "Let me look at it again. "
	path := writeCorpus(t,
		record{"id": "endless", "label": "loop", "channel": "reasoning", "source": "a/b@1:x", "onset": len(unit), "text": strings.Repeat(unit, 20)},
		record{"id": "ends", "label": "healthy", "channel": "reasoning", "source": "c/d@1:x", "text": strings.Repeat(unit, 17)},
		record{"id": "asked", "label": "healthy", "channel": "text", "prompt": "Say it 99 times.", "text": strings.Repeat(unit, 99)},
	)
	var out strings.Builder
	if err := run(&out, []string{path}, "normal", true); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"corpus: caught 1/1, late 0, false cuts 1/1", "cases: caught 0/0, late 0, false cuts 0/1",
		"ChatterInReasoning=450", "without c/d: []", "each source left out: caught 1/1, late 0, false cuts 1/1",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestBadSampleIsNamed(t *testing.T) {
	path := writeCorpus(t, record{"channel": "text"}, record{"channel": "thinking"})
	if err := run(&strings.Builder{}, []string{path}, "normal", false); err == nil || !strings.Contains(err.Error(), "sample 2: unknown channel") {
		t.Errorf("got %v", err)
	}
}
