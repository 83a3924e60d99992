package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/server"
	"loopproxy/internal/server/supervisor"
	"loopproxy/internal/terminal"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy",
		Long: `Run the proxy until SIGTERM or Ctrl-C, which let open requests finish; a second
signal stops it at once. SIGHUP, or a change to the config file, reloads the settings.
To restart, send SIGTERM and start the next proxy without waiting for this one.`,
		Args: cobra.NoArgs,
	}
	sources := addSettingFlags(cmd, serveFlags...)
	cmd.RunE = func(*cobra.Command, []string) error { return serve(sources()) }
	return cmd
}

func serve(sources config.Sources) error {
	stop, reload := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	signal.Notify(reload, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE) // streams must outlive whatever reads the log
	server.RelaxTimers()

	proxy, err := server.Start(server.Options{Sources: sources, Log: os.Stderr, Version: buildVersion()})
	if err != nil {
		return err
	}
	// The token unlocks model text, so it stays out of collected logs.
	if terminal.Is(os.Stderr) {
		fmt.Fprintf(os.Stderr, "\n  Give your client  %s=%s\n  Status page       %s\n\n",
			agent.BaseURLVariable, proxy.URL, proxy.Observer.StatusLink())
	}
	dismissed := supervisor.Dismissed()
	for {
		select {
		case <-reload:
			proxy.Reload()
		case err := <-proxy.Failed():
			return errors.Join(err, drain(proxy, stop, 1))
		case <-stop:
			return drain(proxy, stop, 1)
		case <-dismissed:
			// The signal that the supervisor got may be on its way here too.
			return drain(proxy, stop, 2)
		}
	}
}

// drain gives up waiting after so many more signals.
func drain(proxy *server.Server, stop <-chan os.Signal, signals int) error {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		proxy.Drain()
	}()
	for range signals {
		select {
		case <-drained:
			return nil
		case <-stop:
		}
	}
	return exitStatus{exitNegative, errors.New("stopped without waiting for open requests")}
}
