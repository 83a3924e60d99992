package main

import (
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"loopproxy/internal/server/supervisor"
)

func newSuperviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "supervise",
		Short: "Run the proxy for systemd, so that a restart leaves no gap",
		Long: `Run serve as a child, with these flags. SIGHUP reloads it. SIGTERM has it drain, and
waits for it. SIGINT has it drain, and exits at once, so that the service manager starts
the next proxy while this one finishes its open streams.`,
		Args: cobra.NoArgs,
	}
	addSettingFlags(cmd, serveFlags...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		args := []string{"serve"}
		cmd.Flags().Visit(func(f *pflag.Flag) { args = append(args, "--"+f.Name+"="+f.Value.String()) })
		return supervise(args)
	}
	return cmd
}

func supervise(args []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	proxy := exec.Command(executable, args...)
	proxy.Stdout, proxy.Stderr = os.Stdout, os.Stderr
	switch code, err := supervisor.Run(proxy); {
	case err != nil || code == 0:
		return err
	case code < 0:
		return exitStatus{exitNegative, errors.New("the proxy ended by " + proxy.ProcessState.String())}
	default:
		return exitStatus{code: code}
	}
}
