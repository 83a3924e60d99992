package rig

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var (
	llamaCppSlot = regexp.MustCompile(`stop processing: n_tokens = (\d+)`)
	// Ollama says this as the next request takes the slot.
	ollamaSlot = regexp.MustCompile(`msg="loading cache slot" id=0 cache=(\d+)`)
)

// Generations runs work, and returns the length in tokens, prompt included, of
// each generation that the server logged meanwhile. Up to two short ones are our own.
func (s *Server) Generations(work func()) ([]int, error) {
	if err := s.takeSlot(); err != nil {
		return nil, err
	}
	start := len(s.Log())
	work()
	if err := s.takeSlot(); err != nil {
		return nil, err
	}
	var lengths []int
	for _, match := range s.slotLine.FindAllStringSubmatch(s.Log()[start:], -1) {
		length, _ := strconv.Atoi(match[1]) // the pattern allows only digits
		lengths = append(lengths, length)
	}
	return lengths, nil
}

// takeSlot asks for one token. With a single slot, that waits for any generation under way.
func (s *Server) takeSlot() error {
	body := fmt.Sprintf(`{"model":%q,"max_tokens":1,"messages":[{"role":"system","content":%q},{"role":"user","content":"Hi"}]}`, Model, System)
	response, err := (&http.Client{Timeout: 5 * patience}).Post(s.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s:\n%s", s.Name, response.Status, s.Log())
	}
	return nil
}
