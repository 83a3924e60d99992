package main

import (
	"errors"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/route"
	"loopproxy/internal/scan"
)

func newScanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [flags] PATH...",
		Short: "Show what the proxy would have cut in saved output",
		Long: `Replay saved model output through the same guard as a live stream. A path is a file, a
folder, or - for standard input. It reads plain text, JSON Lines with a "text" field,
captured SSE streams and DSH's session logs, also when packed with zstd or gzip.

Exit 0 if nothing would be cut, 1 if something would, and 2 if some input was unreadable.`,
		Example: "  loopproxy scan ~/.dsh/sessions\n  loopproxy scan --sensitivity high --channel text answer.txt\n  loopproxy scan --json - < samples.jsonl",
		Args:    needs("a file, a folder or -, as in: loopproxy scan ~/.dsh/sessions"),
	}
	sources := addSettingFlags(cmd, presetFlag, sensitivityFlag)
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for every passage, cut or not")
	format := addChoiceFlag(cmd, "format", "auto", "kind of input: auto, text, jsonl or sse", "auto", "text", "jsonl", "sse")
	channel := addChoiceFlag(cmd, "channel", "reasoning", "channel of input that names none: reasoning, text or tool_args", "reasoning", "text", "tool_args")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		opts, err := scanOptions(sources(), *format, *channel)
		if err != nil {
			return err
		}
		opts.JSON, opts.Stdin, opts.Stdout, opts.Stderr = *asJSON, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		totals, err := scan.Run(paths, opts)
		switch {
		case err != nil || totals.Faults > 0:
			return exitStatus{exitError, err}
		case totals.Cuts > 0:
			return exitStatus{code: exitNegative}
		}
		return nil
	}
	return cmd
}

func scanOptions(sources config.Sources, format, channel string) (opts scan.Options, err error) {
	cfg, err := config.Load(sources)
	if err != nil {
		return opts, err
	}
	var settingsErr, formatErr, channelErr error
	opts.Settings, settingsErr = route.GuardSettings(cfg.Config)
	opts.Format, formatErr = scan.ParseFormat(format)
	opts.Channel, channelErr = detect.ParseChannel(channel)
	return opts, errors.Join(settingsErr, formatErr, channelErr)
}
