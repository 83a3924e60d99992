package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check the settings and print them",
		Long: `Check the settings as serve would, and print every one as YAML, with the source of
each that is not a default. The output is a valid config file.`,
		Example: "  loopproxy config > loopproxy.yaml\n  loopproxy config --config loopproxy.yaml",
		Args:    cobra.NoArgs,
	}
	sources := addSettingFlags(cmd, serveFlags...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(sources())
		if err != nil {
			return err
		}
		for _, note := range cfg.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "loopproxy:", note)
		}
		return cfg.WriteYAML(cmd.OutOrStdout())
	}
	return cmd
}
