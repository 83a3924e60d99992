// Command bench measures loopproxy beside proxies that read nothing, and soaks
// it under mixed load. docs/performance.md describes the method.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"loopproxy/bench/soak"
	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
)

func main() {
	if len(os.Args) == 4 && os.Args[1] == target.ReverseProxy {
		exit(target.ServeReverseProxy(os.Args[2], os.Args[3]))
	}
	exit(run())
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "loopproxy-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	launcher := &target.Launcher{Scratch: scratch}
	root := newBenchCommand(launcher)
	root.PersistentFlags().StringVar(&launcher.Binary, "binary", "", "loopproxy executable (default: build this tree)")
	root.AddCommand(newSoakCommand(launcher), &cobra.Command{
		Use:   "overload [TEXT]",
		Short: "Check that floods, or those whose names hold a text, are served under a memory cap",
		RunE: func(cmd *cobra.Command, words []string) error {
			return overload(cmd.Context(), cmd.OutOrStdout(), launcher, strings.Join(words, " "))
		},
	})
	root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = true, true, true
	return root.ExecuteContext(ctx)
}

func newBenchCommand(launcher *target.Launcher) *cobra.Command {
	p := plan{launcher: launcher}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure loopproxy's overhead beside proxies that read nothing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if p.rounds < 0 || p.window < 100*time.Millisecond {
				return fmt.Errorf("need a positive number of rounds and a window of at least 100ms, not %d and %s", p.rounds, p.window)
			}
			return p.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	p.workloads.known, p.targets.known = workloadNames(), target.Installed()
	p.dialects.known, p.languages.known = traffic.Dialects, traffic.Languages
	flags := cmd.Flags()
	flags.VarP(&p.workloads, "workload", "w", p.workloads.usage())
	flags.VarP(&p.dialects, "dialect", "d", p.dialects.usage())
	flags.VarP(&p.languages, "language", "l", p.languages.usage())
	flags.VarP(&p.targets, "target", "t", p.targets.usage())
	flags.IntVarP(&p.rounds, "rounds", "r", 0, "samples of each figure (default 3, and 1 for memory-10k)")
	flags.DurationVar(&p.window, "window", 600*time.Millisecond, "length of a paced sample; an unpaced one takes a quarter")
	return cmd
}

func newSoakCommand(launcher *target.Launcher) *cobra.Command {
	var options soak.Options
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Check every stream, and for leaks, under mixed load",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return soak.Run(cmd.Context(), cmd.OutOrStdout(), launcher, options)
		},
	}
	cmd.Flags().IntVarP(&options.Streams, "streams", "n", 100_000, "number of streams")
	cmd.Flags().IntVarP(&options.Concurrency, "concurrency", "c", 32, "streams open at once")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed of the scenarios")
	return cmd
}

// choice is a flag that picks some of the known names.
type choice struct{ known, picked []string }

func (c *choice) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(c.known, name) {
			return fmt.Errorf("want %s", c.usage())
		}
		if !slices.Contains(c.picked, name) {
			c.picked = append(c.picked, name)
		}
	}
	return nil
}

func (c *choice) String() string { return strings.Join(c.picked, ",") }
func (c *choice) Type() string   { return "names" }
func (c *choice) usage() string  { return "any of " + strings.Join(c.known, ",") }

// or returns the picked names, or the defaults if the flag was not given.
func (c *choice) or(defaults []string) []string {
	if c.picked == nil {
		return defaults
	}
	return c.picked
}
