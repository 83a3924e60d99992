# The nearest v* tag, with any later commits after a +, or else the count of commits. dpkg sorts these in order.
VERSION  ?= $(shell git describe --tags --match 'v[0-9]*' --long --dirty=.dirty 2>/dev/null \
	| sed -E 's/^v//; s/-0-g[0-9a-f]+$$//; s/-([0-9]+)-(g[0-9a-f]+(\.dirty)?)$$/+\1.\2/' | grep . \
	|| echo 0.0.0-dev.$$(git rev-list --count HEAD 2>/dev/null || echo 0)$$(git log -1 --format=+%h 2>/dev/null))
FUZZTIME ?= 10s

BUILD_FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
INSTALL_DIR = $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)

PYTHON       = "$$(live/install python)/python/bin/python"
PYTHON_FILES = $(wildcard live/*.py e2e/*.py e2e/clients/*.py)

# The folders of the main module that have a test file matching a pattern.
test_dirs = $(sort $(dir $(shell grep -rlE --include='*_test.go' '$(1)' ./cmd ./internal ./bench)))

.PHONY: build run demo install completions dist test lint vet integration e2e live lab fuzz bench soak clean help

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

completions: build ## Write shell completions to bin/completions
	mkdir -p bin/completions
	for shell in bash zsh fish; do bin/loopproxy completion $$shell >bin/completions/loopproxy.$$shell || exit; done
	bin/loopproxy completion powershell >bin/completions/loopproxy.ps1

dist: completions ## Build archives, .deb packages and checksums in dist/ (needs goreleaser)
	VERSION=$(VERSION) goreleaser release --snapshot --clean

test: ## Run the tests that need only Go
	go test -race ./...

lint: ## Lint all code (needs golangci-lint and Python)
	golangci-lint run ./...
	cd deploy/check && golangci-lint run ./...
	$(PYTHON) -m ruff check --no-cache
	$(PYTHON) -m ruff format --no-cache --diff $(PYTHON_FILES)

vet: ## Run go vet and mypy (needs Python)
	go vet -tags e2e,integration,live ./...
	go -C deploy/check vet ./...
	$(PYTHON) -m mypy $(PYTHON_FILES)

integration: ## Run the tests that need Chromium or Prometheus, and check deploy/
	go test -tags integration $(call test_dirs,^//go:build.*integration)
	go -C deploy/check test -count=1 ./...

e2e: ## Run real clients through the proxy (needs Node 26 and Python 3.15)
	e2e/run

live: ## Cut a real model's loops on llama.cpp and Ollama (needs micromamba and Python); ARGS=-short for CI's form
	go test -C live -tags live -count=1 -timeout 60m -v $(ARGS)

lab: ## Measure how often a retry cures a real model's loop; flags go in ARGS
	go run ./lab $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for dir in $(call test_dirs,^func Fuzz); do \
		for target in $$(grep -ho '^func Fuzz[[:alnum:]_]*' $$dir*_test.go | cut -d' ' -f2); do \
			echo "$$dir $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $$dir; \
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
