package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"loopproxy/internal/server"
	"loopproxy/internal/wrap"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command with a proxy of its own",
		Long: `Start the proxy on a free loopback port and point the command at it, for this run alone.

For dsh, claude, codex and opencode, the upstream is the one that the agent's own settings
name, and none of its files is changed. Any other command gets DEEPSEEK_BASE_URL; if that
is already set, its origin becomes the upstream and its path is kept.

The command gets the terminal and the signals, and its exit code becomes ours.`,
		Example: "  loopproxy run -- dsh web\n  loopproxy run --listen 127.0.0.1:8790 -- claude\n" +
			"  loopproxy run --mode observe --log-file loopproxy.log -- npx @openai/codex",
		Args: needs("a command, as in: loopproxy run -- dsh web"),
	}
	cmd.Flags().SetInterspersed(false) // all that follows the command's name is the command's
	sources := addSettingFlags(cmd, append([]settingFlag{listenFlag}, guardFlags...)...)
	logFile := cmd.Flags().String("log-file", "", "append the proxy's log to this `file`; without it, none is kept")
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		opts := server.Options{Sources: sources(), Log: io.Discard, Version: buildVersion()}
		if *logFile != "" {
			file, err := os.OpenFile(*logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
			if err != nil {
				return fmt.Errorf("--log-file: %w", err)
			}
			defer file.Close()
			opts.Log = file
		}
		code, err := wrap.Run(cmd.Context(), command, opts, os.Stderr)
		if err != nil {
			code = cmp.Or(code, exitError)
		}
		return exitStatus{code, err}
	}
	return cmd
}
