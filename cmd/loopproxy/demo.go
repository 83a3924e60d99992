package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"loopproxy/internal/demo"
	"loopproxy/internal/terminal"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a loop being cut, with no key and no network",
		Long: `Streams a healthy answer and a looping one through the real proxy, from a
scripted model on this machine. It reads none of your settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := demo.Options{Width: 80, Speed: 1}
			if terminal.Is(cmd.OutOrStdout()) {
				options.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
				if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
					options.Width = min(width, 100)
				}
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), options)
		},
	}
}
