package agent

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"loopproxy/internal/config"
	"loopproxy/internal/provider"
)

// BaseURLVariable is where DSH and the DeepSeek SDKs look for the API.
const BaseURLVariable = "DEEPSEEK_BASE_URL"

const (
	deepSeekAPI = "https://api.deepseek.com"
	deepSeekKey = "DEEPSEEK_API_KEY"
	byDefault   = "its default"
)

// Claim is how an agent's own URL ranks against our upstream setting.
type Claim int

// The claims.
const (
	// Firm yields only to the --upstream flag, because the agent's key was issued for that host.
	Firm Claim = iota
	// Exported is that of BaseURLVariable, which also yields to our own variable.
	Exported
	// Unset is that of a DeepSeek client that names no URL, and so takes our upstream.
	Unset
)

// Wiring is where an agent sends its model requests, and how to send them elsewhere.
type Wiring struct {
	Base *url.URL
	// Source says where Base is set.
	Source string
	Claim  Claim
	// Rivals are where the command may go in place of Base, for all that we know.
	Rivals []Wiring
	// HTTPProxy has the variables about an HTTP proxy that the agent takes from its own files.
	HTTPProxy []Variable
	// Keys names the variables from which the agent takes its own credentials.
	Keys []string
	// Mend words the change to the user's settings that makes base the URL for good.
	Mend func(base string) string
	// Point makes base the URL for one run. Any file that it needs goes into the scratch folder.
	//
	// It overrides as weakly as it can. Then a setting that we did not see makes the agent go round
	// the proxy, and does not send its key to a host that it was not meant for.
	Point func(base, scratch string) (Override, error)
}

// An Override is how to start an agent for one run.
type Override struct {
	// Args replace the launch's, and Environ is added to its environment.
	Args, Environ []string
	// Finish, if set, must be called when the agent has exited and before the scratch folder goes.
	Finish func() error
}

// Wiring reads the agent's settings, and changes nothing. Any unknown client is taken to use BaseURLVariable.
func (a Agent) Wiring(l Launch) (Wiring, error) {
	if a.wiring == nil {
		return unknownWiring(l)
	}
	return a.wiring(l)
}

// unknownWiring looks at the .env files that a program may load, or the DSH that a script starts.
// Our exported variable would outrank them, and so send a gateway's key to DeepSeek.
func unknownWiring(l Launch) (Wiring, error) {
	w, err := deepSeekWiring(l)
	if err != nil || w.Claim != Unset {
		return w, err
	}
	for _, file := range append(nearestDotenvs(l), filepath.Join(dshFolder(l), ".env")) {
		if base, _ := dotenvValue(file, BaseURLVariable); strings.Contains(base, "$") {
			return Wiring{}, fmt.Errorf("%s builds %s from other variables; export the URL that is meant", file, BaseURLVariable)
		}
		// The command cannot use a file or a URL that we cannot read.
		if rival, err := w.withDotenv(file); err == nil && rival.Claim == Firm {
			w.Rivals = append(w.Rivals, rival)
		}
	}
	return w, nil
}

// withDotenv takes the URL from a .env file, if that has one.
func (w Wiring) withDotenv(file string) (Wiring, error) {
	base, err := dotenvValue(file, BaseURLVariable)
	if base == "" {
		return w, err
	}
	w.Claim, w.Mend = Firm, mendSetting(BaseURLVariable, file)
	return w.to(base, file)
}

func deepSeekWiring(l Launch) (Wiring, error) {
	w := variableWiring(l, BaseURLVariable, deepSeekKey)
	if base := strings.TrimSpace(l.Getenv(BaseURLVariable)); base != "" {
		w.Claim = Exported
		return w.to(base, "variable "+BaseURLVariable)
	}
	w.Claim = Unset
	return w.to(deepSeekAPI, byDefault)
}

// variableWiring is that of an agent whose URL a variable can move.
func variableWiring(l Launch, variable string, keys ...string) Wiring {
	return Wiring{
		Keys: keys,
		Mend: func(base string) string { return "export " + variable + "=" + shellescape.Quote(base) },
		Point: func(base, _ string) (Override, error) {
			return Override{Args: l.Args, Environ: []string{variable + "=" + base}}, nil
		},
	}
}

// to completes a wiring with the URL that was found.
func (w Wiring) to(base, source string) (Wiring, error) {
	var err error
	if w.Base, err = config.ParseBaseURL(base); err != nil {
		return Wiring{}, fmt.Errorf("the URL in %s %w", source, err)
	}
	w.Source = source
	return w, nil
}

// Origin is the scheme and host of Base.
func (w Wiring) Origin() string { return w.Base.Scheme + "://" + w.Base.Host }

// MayBeProxy reports whether Base is worth asking if it is a loopproxy, which a provider's own host is not.
func (w Wiring) MayBeProxy() bool { return provider.Choose(provider.Auto, w.Base).IsGuess() }

// Through returns the URL that takes the agent to its own path by way of a proxy with that upstream.
// A part of the path that the upstream already ends in is left out.
func (w Wiring) Through(proxy, upstream string) string {
	path := w.Base.EscapedPath()
	if u, err := url.Parse(upstream); err == nil {
		for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
			if strings.HasSuffix(u.EscapedPath(), path[:end]) {
				return proxy + path[end:]
			}
		}
	}
	return proxy + path
}

func mendSetting(name, source string) func(string) string {
	return func(base string) string { return fmt.Sprintf("in %s, set %s to %q", source, name, base) }
}

// managedError is for a URL that an administrator has set, which outranks all that we can pass.
func managedError(source string) error {
	return fmt.Errorf("its URL is fixed by %s, which nothing overrides; the administrator can name a running loopproxy there", source)
}
