package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/route"
	"loopproxy/internal/scan"
)

func newScanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [flags] [PATH...]",
		Short: "Find loops, stuck turns and empty answers in your agents' sessions",
		Long: `Replay saved model output through the same code as live traffic. With no path, it reads the
sessions of DSH, Claude Code, Codex and opencode. Nothing is sent anywhere.

A path is a file, a folder, or - for standard input. It may hold those sessions, plain text, JSON
Lines with a "text" or "messages" field, or captured SSE streams, also when packed with zstd or gzip.

Exit 0 if the proxy would have done nothing, 1 if it would, and 2 if some input was unreadable.`,
		Example: "  loopproxy scan\n  loopproxy scan --sensitivity high --channel text answer.txt\n  loopproxy scan --json - < samples.jsonl",
	}
	sources := addSettingFlags(cmd, presetFlag, sensitivityFlag)
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for every passage, cut or not; with no path, for every session")
	bySession := cmd.Flags().Bool("by-session", false, "with --json and a path, print a line for every session in place of its passages")
	format := addChoiceFlag(cmd, "format", "auto", "kind of input: auto, text, jsonl or sse", "auto", "text", "jsonl", "sse")
	channel := addChoiceFlag(cmd, "channel", "reasoning", "channel of input that names none: reasoning, text or tool_args", "reasoning", "text", "tool_args")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		opts, err := scanOptions(sources(), *format, *channel)
		if err != nil {
			return err
		}
		opts.JSON, opts.BySession = *asJSON, *bySession
		opts.Stdin, opts.Stdout, opts.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		totals, err := runScan(cmd.Context(), paths, opts)
		switch {
		case err != nil || totals.Faults > 0:
			return exitStatus{exitError, err}
		case totals.FoundAny():
			return exitStatus{code: exitNegative}
		}
		return nil
	}
	return cmd
}

func runScan(ctx context.Context, paths []string, opts scan.Options) (scan.Totals, error) {
	if len(paths) > 0 {
		return scan.Run(ctx, paths, opts)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return scan.Totals{}, fmt.Errorf("scan needs a file or a folder, since it cannot find your agents' sessions: %w", err)
	}
	return scan.RunAgents(ctx, home, os.Getenv, opts)
}

func scanOptions(sources config.Sources, format, channel string) (opts scan.Options, err error) {
	cfg, err := config.Load(sources)
	if err != nil {
		return opts, err
	}
	opts.Steps = cfg.Steps
	var settingsErr, formatErr, channelErr error
	opts.Settings, settingsErr = route.GuardSettings(cfg.Config)
	opts.Format, formatErr = scan.ParseFormat(format)
	opts.Channel, channelErr = detect.ParseChannel(channel)
	return opts, errors.Join(settingsErr, formatErr, channelErr)
}
