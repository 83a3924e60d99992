package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"loopproxy/internal/agent"
	"loopproxy/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [flags] [-- COMMAND [ARG...]]",
		Short: "Check whether your agents are guarded",
		Long: `For each agent on this machine, say where its requests go from this folder, whether that
is through a running loopproxy, and what would mend it. Also check that the settings are
valid, that the upstream answers and that the provider fits. Given a command, check that
one in place of the agents, without starting it.

It changes nothing, sends and prints no key, and spends no tokens. It exits 1 on a problem.`,
		Example: "  loopproxy doctor\n  loopproxy doctor --config loopproxy.yaml -- codex --profile work",
	}
	cmd.Flags().SetInterspersed(false)
	sources := addSettingFlags(cmd, listenFlag, upstreamFlag, providerFlag)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		here, err := agent.Here()
		if err != nil {
			return err
		}
		report := doctor.Examine(cmd.Context(), sources(), here, command)
		if _, err := fmt.Fprint(cmd.OutOrStdout(), report); err != nil || !report.HasProblem() {
			return err
		}
		return exitStatus{code: exitNegative}
	}
	return cmd
}
