package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"loopproxy/internal/config"
	"loopproxy/internal/provider"
)

// A settingFlag sets one key of the configuration.
type settingFlag struct {
	key, usage string
	choices    []string
}

var (
	listenFlag        = settingFlag{key: "listen", usage: "`host:port` that clients call"}
	metricsListenFlag = settingFlag{key: "metrics_listen", usage: "a second `host:port`, for metrics, probes and the status page only"}
	upstreamFlag      = settingFlag{key: "upstream", usage: "`URL` of the API"}
	providerFlag      = settingFlag{"provider", "the kind of host, such as vllm or ollama; auto goes by its name", provider.Names()}
	modeFlag          = settingFlag{"mode", "enforce cuts loops, observe only reports them, off only relays", []string{"enforce", "observe", "off"}}
	presetFlag        = settingFlag{"preset", "default, or strict for the limits of the DSH plugins", []string{"default", "strict"}}
	sensitivityFlag   = settingFlag{"sensitivity", "low, normal or high; a higher one cuts sooner", []string{"low", "normal", "high"}}
	endingFlag        = settingFlag{"ending", "how a loop that is not recovered ends: notice or error", []string{"notice", "error"}}
	logLevelFlag      = settingFlag{"log.level", "debug, info, warn or error", []string{"debug", "info", "warn", "error"}}

	guardFlags = []settingFlag{upstreamFlag, providerFlag, modeFlag, presetFlag, sensitivityFlag, endingFlag, logLevelFlag}
	serveFlags = append([]settingFlag{listenFlag, metricsListenFlag}, guardFlags...)
)

func (f settingFlag) name() string { return strings.NewReplacer(".", "-", "_", "-").Replace(f.key) }

// addSettingFlags gives the command --config and these flags. Once they are parsed, the result says where to load from.
func addSettingFlags(cmd *cobra.Command, flags ...settingFlag) func() config.Sources {
	file := cmd.Flags().String("config", "", "YAML or TOML `file` of settings (or "+config.FileVariable+")")
	defaults := config.Default().Spelled()
	for _, f := range flags {
		addChoiceFlag(cmd, f.name(), strings.Trim(defaults[f.key], `"`), f.usage, f.choices...)
	}
	return func() config.Sources {
		sources := config.Sources{File: *file, Environ: os.Environ()}
		for _, f := range flags {
			if given := cmd.Flags().Lookup(f.name()); given.Changed {
				sources.Flags = append(sources.Flags, config.Setting{Key: f.key, Value: given.Value.String(), Source: "flag --" + f.name()})
			}
		}
		return sources
	}
}

// addChoiceFlag adds a string flag whose choices the shell can complete.
func addChoiceFlag(cmd *cobra.Command, name, value, usage string, choices ...string) *string {
	flag := cmd.Flags().String(name, value, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	return flag
}

// needs refuses a call with no arguments, and says what they should be.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		}
		return nil
	}
}
