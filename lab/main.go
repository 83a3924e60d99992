// Command lab measures how often loopproxy turns a model's loop into an answer.
// docs/local-models.md has the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"loopproxy/live/rig"
)

type options struct {
	server, url, model, provider, keyEnv string
	prompts, half, cache, transcript     string
	maxTokens                            int
	temperature                          float64
	arms                                 []arm
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, parseFlags())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func parseFlags() options {
	var o options
	userCache, _ := os.UserCacheDir() // with no home, the recordings go below the working folder
	flag.StringVar(&o.server, "server", rig.Ollama, "local server to install and start: ollama or llamacpp")
	flag.StringVar(&o.url, "url", "", "base URL of an OpenAI-style API, to use instead of a local server")
	flag.StringVar(&o.model, "model", rig.Model, "model to ask for")
	flag.StringVar(&o.provider, "provider", "", "loopproxy's provider setting (default: that of the local server)")
	flag.StringVar(&o.keyEnv, "key-env", "", "environment variable that holds the key for -url")
	flag.StringVar(&o.prompts, "prompts", "lab/prompts.jsonl", "file of prompts")
	flag.StringVar(&o.half, "half", "report", "prompts to use: tune, report or all")
	flag.StringVar(&o.cache, "cache", filepath.Join(userCache, "loopproxy", "lab"), "folder of recorded answers")
	flag.StringVar(&o.transcript, "transcript", os.DevNull, "file to write each request's attempts to, as JSON Lines")
	flag.IntVar(&o.maxTokens, "max-tokens", 1024, "token limit of each request")
	flag.Float64Var(&o.temperature, "temperature", 0, "temperature of each request")
	flag.Func("arm", "`name[,binary[,config]]`, any number of times; no binary means the tree's (default: a cut alone, and the default ladder)",
		func(spec string) error {
			a, err := parseArm(spec)
			o.arms = append(o.arms, a)
			return err
		})
	flag.Parse()
	if o.arms == nil {
		o.arms = defaultArms()
	}
	return o
}

func run(ctx context.Context, o options) error {
	prompts, err := readPrompts(o.prompts, o.half)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "loopproxy-lab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	for i, a := range o.arms {
		if o.arms[i].binary, err = rig.Binary(ctx, a.binary, scratch); err != nil {
			return err
		}
	}
	e, stop, err := setUp(ctx, o)
	if err != nil {
		return err
	}
	defer stop()

	transcript, err := os.Create(o.transcript)
	if err != nil {
		return err
	}
	defer transcript.Close()

	var columns []column
	for _, a := range append([]arm{{name: "no proxy"}}, o.arms...) {
		results, err := e.runArm(ctx, a, prompts)
		if err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
		for _, r := range results {
			if err := json.NewEncoder(transcript).Encode(r); err != nil {
				return err
			}
		}
		columns = append(columns, column{a.name, results})
	}
	fmt.Printf("%s on %s, half %q, temperature %g, at most %d tokens\n", o.model, cmp.Or(o.url, o.server), o.half, o.temperature, o.maxTokens)
	return report(os.Stdout, prompts, columns)
}

// setUp starts the local server, unless a URL was given, and the tap before it.
func setUp(ctx context.Context, o options) (e *experiment, stop func(), err error) {
	e = &experiment{options: o, key: "none"}
	if o.keyEnv != "" {
		if e.key = os.Getenv(o.keyEnv); e.key == "" {
			return nil, nil, errors.New(o.keyEnv + " is not set")
		}
	}
	e.cache = filepath.Join(o.cache, digest([]byte(cmp.Or(o.url, o.server))))
	if err := os.MkdirAll(e.cache, 0o700); err != nil {
		return nil, nil, err
	}
	if o.url != "" {
		e.tap, err = rig.NewTap(o.url)
		return e, func() { e.tap.Close() }, err
	}
	installation, err := rig.Install(ctx)
	if err != nil {
		return nil, nil, err
	}
	server, err := installation.Start(ctx, o.server)
	if err != nil {
		return nil, nil, err
	}
	e.provider = cmp.Or(o.provider, o.server)
	e.tap, err = rig.NewTap(server.URL + "/v1")
	return e, func() { e.tap.Close(); server.Stop() }, err
}
