VERSION  ?= $(patsubst v%,%,$(shell git describe --tags --always --dirty 2>/dev/null || echo dev))
FUZZTIME ?= 10s

BUILD_FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
INSTALL_DIR = $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)

# The folders of the main module that have a test file matching a pattern.
test_dirs = $(sort $(dir $(shell grep -rlE --include='*_test.go' '$(1)' ./cmd ./internal ./bench)))

.PHONY: build run demo install dist test lint integration e2e fuzz bench soak clean help

build: ## Build bin/loopproxy, a static binary
	CGO_ENABLED=0 go build $(BUILD_FLAGS) -o bin/ ./cmd/loopproxy

run: build ## Start the proxy; flags go in ARGS
	bin/loopproxy serve $(ARGS)

demo: build ## Watch a loop being cut, with no key and no network
	bin/loopproxy demo

install: ## Install into GOBIN (by default ~/go/bin)
	CGO_ENABLED=0 go install $(BUILD_FLAGS) ./cmd/loopproxy
	@echo "Installed $(INSTALL_DIR)/loopproxy"
	@command -v loopproxy >/dev/null || echo "Add $(INSTALL_DIR) to your PATH to run it by name."

dist: ## Build archives, .deb packages and checksums in dist/ (needs goreleaser)
	VERSION=$(VERSION) goreleaser release --snapshot --clean

test: ## Run the tests that need only Go
	go test -race ./...

lint: ## Lint all Go code (needs golangci-lint)
	golangci-lint run ./...

integration: ## Run the tests that need Chromium or Prometheus, and check deploy/
	go test -tags integration $(call test_dirs,^//go:build.*integration)

e2e: ## Run real clients through the proxy (needs Node 24)
	e2e/run

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for dir in $(call test_dirs,^func Fuzz); do \
		for target in $$(grep -ho '^func Fuzz[[:alnum:]_]*' $$dir*_test.go | cut -d' ' -f2); do \
			echo "$$dir $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$dir; \
		done; \
	done

bench: ## Measure the proxy's overhead
	go run ./bench

soak: ## Check for leaks under sustained load
	go run ./bench soak

clean: ## Remove what build and dist made
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
