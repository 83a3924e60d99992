package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	// Started by a double click on Windows, it should serve and not lecture.
	cobra.MousetrapHelpText = ""

	root := newServeCommand()
	root.Use = "loopproxy"
	root.Short = "Cut DeepSeek's looping streams, for any client"
	root.Long = `loopproxy is a reverse proxy for the DeepSeek API. It cuts a response that has
fallen into a loop, asks again, and keeps the loop out of the history.

With no command, it serves.`
	root.Example = `  loopproxy demo                   see a loop being cut, with no key or network
  loopproxy run -- dsh web         guard one command
  loopproxy                        guard every client of http://127.0.0.1:8787
  loopproxy doctor                 check whether your agents are guarded
  loopproxy scan ~/.dsh/sessions   find the loops in your own history`
	root.Args = nil // so that cobra suggests a command for a misspelt one
	root.Version = buildVersion()
	root.SetVersionTemplate(versionLine() + "\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(
		newServeCommand(), newSuperviseCommand(), newRunCommand(), newDoctorCommand(), newScanCommand(), newDemoCommand(),
		newConfigCommand(), newHealthcheckCommand(), newVersionCommand(),
	)
	return root
}
