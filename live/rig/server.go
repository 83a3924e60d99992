package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The servers, by their names as loopproxy's providers, and the model that both serve.
const (
	LlamaCpp = "llamacpp"
	Ollama   = "ollama"
	Model    = "smollm2"
)

const contextTokens = "4096"

// Installation is the folder that holds the servers, the model and the SDKs.
type Installation string

// Install fetches the model, the servers and any further parts that live/install knows.
// It must be called from within the repository.
func Install(ctx context.Context, parts ...string) (Installation, error) {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(root, "live", "install"), append(parts, "llama.cpp", "ollama", "model")...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("live/install: %w", err)
	}
	in := Installation(strings.TrimSpace(string(printed)))
	if _, err := os.Stat(in.gguf()); err == nil {
		return in, nil
	}
	return in, in.importModel(ctx)
}

// Python is the interpreter that has the SDKs.
func (in Installation) Python() string { return in.path("python/bin/python") }

func (in Installation) path(name string) string { return filepath.Join(string(in), name) }
func (in Installation) gguf() string            { return in.path("model/model.gguf") }
func (in Installation) ollama() string          { return in.path("ollama/bin/ollama") }

// Server is a running model server.
type Server struct {
	*Process
	Name string

	// slotLine finds in its log how many tokens the slot held after a generation.
	slotLine *regexp.Regexp
}

// Start runs the named server, with one thread and one slot so that its answers can be repeated.
func (in Installation) Start(ctx context.Context, name string) (*Server, error) {
	if name != LlamaCpp && name != Ollama {
		return nil, fmt.Errorf("unknown server %q: it is %s or %s", name, LlamaCpp, Ollama)
	}
	p, err := newProcess()
	if err != nil {
		return nil, err
	}
	if name == Ollama {
		server := &Server{Process: p, Name: name, slotLine: ollamaSlot}
		return server, p.start(ctx, "/api/version", in.ollamaEnv(p), in.ollama(), "serve")
	}
	host, port, _ := net.SplitHostPort(p.address())
	return &Server{Process: p, Name: name, slotLine: llamaCppSlot}, p.start(ctx, "/health",
		[]string{"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"},
		in.path("llama.cpp/bin/llama-server"), "--model", in.gguf(), "--alias", Model, "--host", host, "--port", port,
		"--offline", "--threads", "1", "--parallel", "1", "--ctx-size", contextTokens,
		// A cached prefix changes the rounding, and so at times the answer.
		"--no-cache-prompt", "--cache-ram", "0",
		// conda-forge's build has no AVX but has BLAS: these halve the time that a loop takes.
		"--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32",
		"--spec-type", "ngram-simple", "--spec-ngram-simple-size-m", "64")
}

func (in Installation) ollamaEnv(p *Process) []string {
	return []string{
		"OLLAMA_HOST=" + p.address(), "OLLAMA_MODELS=" + in.path("model/ollama"), "OLLAMA_NO_CLOUD=1",
		"OLLAMA_NUM_PARALLEL=1", "OLLAMA_CONTEXT_LENGTH=" + contextTokens, "OLLAMA_KEEP_ALIVE=-1", "OLLAMA_DEBUG=1",
	}
}

var modelBlob = regexp.MustCompile(`(?m)^FROM (.+)$`)

// importModel has Ollama convert the weights, and links the result for llama.cpp.
func (in Installation) importModel(ctx context.Context) error {
	server, err := in.Start(ctx, Ollama)
	if err != nil {
		return err
	}
	defer server.Stop()
	ollama := func(args ...string) (string, error) {
		return output(server.command(ctx, in.ollamaEnv(server.Process), append([]string{in.ollama()}, args...)...))
	}
	// Ollama's own default is a penalty of 1.1, where llama.cpp has none.
	recipe := fmt.Sprintf("FROM %q\nPARAMETER num_thread 1\nPARAMETER repeat_penalty 1\n", in.path("model/weights"))
	if err := os.WriteFile(filepath.Join(server.home, "Modelfile"), []byte(recipe), 0o600); err != nil {
		return err
	}
	if _, err := ollama("create", Model, "--quantize", "q8_0"); err != nil {
		return err
	}
	shown, err := ollama("show", Model, "--modelfile")
	if err != nil {
		return err
	}
	blob := modelBlob.FindStringSubmatch(shown)
	if blob == nil {
		return fmt.Errorf("ollama names no file for the model:\n%s", shown)
	}
	return os.Link(blob[1], in.gguf())
}
