package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
	"loopproxy/internal/server"
)

func newHealthcheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "healthcheck",
		Short: "Ask a running proxy whether it is healthy",
		Long: `Ask the proxy that these settings describe for /healthz, on metrics_listen if that is
set. Exit 0 if it is healthy and 1 if not. This is for images that have no curl.`,
		Args: cobra.NoArgs,
	}
	sources := addSettingFlags(cmd, listenFlag, metricsListenFlag)
	ready := cmd.Flags().Bool("ready", false, "ask for /readyz, which fails while the proxy drains")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		path := "/healthz"
		if *ready {
			path = "/readyz"
		}
		// A running proxy refuses a bad edit of its file and carries on, so that alone is no ill health.
		cfg, configErr := config.Load(sources())
		if err := server.CheckHealth(cmd.Context(), server.LocalURL(cmp.Or(cfg.MetricsListen, cfg.Listen))+path); err != nil {
			return exitStatus{exitNegative, errors.Join(configErr, err)} // Docker reserves 2
		}
		fmt.Fprintln(cmd.OutOrStdout(), "ok")
		return nil
	}
	return cmd
}
