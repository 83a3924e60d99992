package traffic

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
)

// StepBytes is the size of an agent's step: half the model's words, half a tool's result.
const StepBytes = 8000

// Histories returns requests of about a size. No two share a text, and each is as hard to compress as an
// agent's, since its tools return real source code.
func (c Case) Histories(size int) func(serial int) []byte {
	const stamp = "@0000000 "
	steps := make([][]byte, size/StepBytes)
	for n := range steps {
		steps[n] = c.Step(n, stamp+c.ProseBytes(uint64(2*n), StepBytes*3/8), stamp+c.ProseBytes(uint64(2*n+1), StepBytes/8), stamp+ToolResult(n))
	}
	request := c.Request(true, stamp+c.Prose(0, 200), steps...)
	return func(serial int) []byte {
		return bytes.ReplaceAll(request, []byte(stamp), fmt.Appendf(nil, "@%07d ", serial))
	}
}

// ToolResult is what a tool gives in the n-th step.
func ToolResult(n int) string {
	code := sourceCode()
	return code[n*StepBytes/2%(len(code)-StepBytes):][:StepBytes/2]
}

// sourceCode is some megabytes of Go's standard library, in characters that Go and JSON quote alike.
var sourceCode = sync.OnceValue(func() string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", "net", "http", "*.go"))
	if len(files) == 0 {
		panic(fmt.Sprint("traffic: Go's own source is not installed: ", err))
	}
	var code []byte
	for _, file := range files {
		text, _ := os.ReadFile(file) // the others are enough
		code = append(code, text...)
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(code))
})
