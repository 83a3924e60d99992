package server

import "testing"

func TestLocalURL(t *testing.T) {
	for address, want := range map[string]string{
		":8787":          "http://127.0.0.1:8787",
		"0.0.0.0:8787":   "http://127.0.0.1:8787",
		"[::]:8787":      "http://127.0.0.1:8787",
		"[::1]:8787":     "http://[::1]:8787",
		"localhost:8787": "http://localhost:8787",
	} {
		if got := LocalURL(address); got != want {
			t.Errorf("LocalURL(%q) = %q, want %q", address, got, want)
		}
	}
}
