// Package check tests the files in deploy/ against their formats and against the real program.
// It is a module of its own so that the Kubernetes libraries stay out of the product's go.mod.
package check

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the loopproxy built from this checkout.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "loopproxy-check")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "loopproxy")
	if output, err := exec.Command("go", "-C", "../..", "build", "-o", binary, "./cmd/loopproxy").CombinedOutput(); err != nil {
		log.Fatalf("building loopproxy: %v\n%s", err, output)
	}
	m.Run()
	_ = os.RemoveAll(dir)
}

// read returns a file by its path under deploy/.
func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", name))
	succeed(t, err)
	return content
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
