package agent

import "strings"

// A Variable is one that an agent takes from a file of its own.
type Variable struct {
	Name, Value, Source string
	// Fixed is set if the file outranks the environment.
	Fixed bool
}

// httpProxyVariables returns those about an HTTP proxy, in either letter case, to which find gives a value.
func httpProxyVariables(find func(name string) Variable) (found []Variable) {
	for _, upper := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		for _, name := range []string{upper, strings.ToLower(upper)} {
			if v := find(name); v.Value != "" {
				found = append(found, v)
			}
		}
	}
	return found
}

func httpProxyInDotenv(file string, fixed bool) []Variable {
	return httpProxyVariables(func(name string) Variable {
		value, _ := dotenvValue(file, name) // nor can the agent read it
		return Variable{name, value, file, fixed}
	})
}
