package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// serviceLink matches the variables that Kubernetes gives every pod for a Service whose name begins with loopproxy.
var serviceLink = regexp.MustCompile(`_(SERVICE_(HOST|PORT(_\w+)?)|PORT(_\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?)?)$`)

// strays deals with the variables that look as if they did something. One that nearly names a setting is refused,
// since whoever set it counts on it. The rest may be anybody's, and get a note.
func (env environment) strays(secrets []string) (notes []string, err error) {
	known, names := slices.Concat(secrets, Default().SecretVariables(), []string{FileVariable}), []string{"config", "fallback_key", "status_token"}
	for _, k := range keys {
		known, names = append(known, k.variable()), append(names, k.name)
	}
	var faults []error
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		name, ours := strings.CutPrefix(variable, EnvPrefix)
		if !ours || env[variable] == "" || slices.Contains(known, variable) || serviceLink.MatchString(variable) {
			continue
		}
		// A model is a thing of its own, and no slip for mode.
		if meant, ok := nearest(name, names); ok && name != "MODEL" {
			faults = append(faults, fmt.Errorf("unknown variable %s; did you mean %s?", variable, key{name: meant}.variable()))
		} else if strings.EqualFold(name, routesKey) {
			faults = append(faults, fmt.Errorf("variable %s: routes can only be set in the config file", variable))
		} else {
			notes = append(notes, variable+" is not a setting, and is ignored")
		}
	}
	if env["DSH_THINKING_GUARD_DISABLED"] != "" {
		notes = append(notes, "DSH_THINKING_GUARD_DISABLED switches off the plugin, not loopproxy; for that, set mode to off")
	}
	if isPort(env[EnvPrefix+"PORT"]) { // Kubernetes puts a URL there, so a number is a person's guess
		notes = append(notes, "LOOPPROXY_PORT is ignored; to choose the port, set LOOPPROXY_LISTEN")
	}
	return notes, errors.Join(faults...)
}
