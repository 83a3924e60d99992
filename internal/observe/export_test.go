//go:build integration

package observe

// Helpers for the tests that import the proxy and so must be outside this package.
var (
	Must     = must
	ReadFile = readFile
)
