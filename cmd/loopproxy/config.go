package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
	"loopproxy/internal/terminal"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check the settings and print them",
		Long: `Check the settings as serve would, and print every one as YAML, with the source of
each that is not a default. The output is a valid config file.

With --model, print which route that model takes and the settings that apply to it.`,
		Example: "  loopproxy config > loopproxy.yaml\n  loopproxy config --config loopproxy.yaml --model qwen3-32b",
		Args:    cobra.NoArgs,
	}
	sources := addSettingFlags(cmd, serveFlags...)
	model := cmd.Flags().String("model", "", "show the route of the model of this `name`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(sources())
		if err != nil {
			return err
		}
		notes := cfg.Notes
		// The proxy may get its keys from a file that this shell has not read.
		if err := cfg.CheckKeys(os.Getenv); err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				notes = append(notes, line+" here; serve needs it")
			}
		}
		for _, note := range notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "loopproxy:", terminal.Harmless(note))
		}
		if cmd.Flags().Changed("model") {
			return cfg.WriteRoute(cmd.OutOrStdout(), *model)
		}
		return cfg.WriteYAML(cmd.OutOrStdout())
	}
	return cmd
}
