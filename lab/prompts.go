package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

type prompt struct {
	Text string `json:"prompt"`
	// Half is "tune" or "report".
	Half string `json:"half"`
	// Expect, if set, is in every right answer, in any letter case.
	Expect string `json:"expect"`
}

func readPrompts(file, half string) ([]prompt, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var prompts []prompt
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var p prompt
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		if p.Text == "" || p.Half != "tune" && p.Half != "report" {
			return nil, fmt.Errorf(`%s:%d: a line needs a "prompt", and a "half" of "tune" or "report"`, file, i+1)
		}
		if half == "all" || half == p.Half {
			prompts = append(prompts, p)
		}
	}
	if prompts == nil {
		return nil, fmt.Errorf("%s has no prompts in the half %q", file, half)
	}
	return prompts, nil
}
