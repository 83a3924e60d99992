package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// The errors in this file never quote the value: it is where a key gets pasted by mistake.

var (
	hostPattern     = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)
	pathPattern     = regexp.MustCompile(`^(/[\w.~-]+)*$`)
	endpointPattern = regexp.MustCompile(`(?i)/((chat/)?completions|responses|embeddings|count_tokens|(v\d+|anthropic)/messages|v\d+/models)$`)
	// notInURL matches what is copied along with a URL, and a variable that nothing has expanded.
	notInURL        = regexp.MustCompile(`[{}<>"\\\pZ\pC]|[/.]\$[A-Z]|[,;'\x60。，]$`)
	variablePattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || hostPattern.MatchString(strings.ToLower(host))
}

func isPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

func address(text string) (any, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil || !isPort(port) || host != "" && !isHost(host) {
		return nil, errors.New("must be host:port, such as 127.0.0.1:8787, or :8787 for every interface")
	}
	return text, nil
}

func hostName(text string) (string, error) {
	if !isHost(text) {
		return "", errors.New("each item must be a host name, such as proxy.example.org, with no scheme, port or wildcard")
	}
	return strings.ToLower(text), nil
}

// ParseBaseURL reads the URL of an API. Its errors do not quote the URL, which may hold a secret.
func ParseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "", !isPort(portOf(u)):
		return nil, errors.New("must be an http or https URL, such as https://api.deepseek.com")
	case strings.HasSuffix(u.Host, ":"), strings.ContainsAny(u.Host, ",;"), notInURL.MatchString(text):
		return nil, errors.New("must be one URL, with one scheme and no space, quote, backslash, placeholder or closing punctuation")
	case u.User != nil:
		return nil, errors.New("must not hold a user name or password: the client's own credentials are forwarded")
	case strings.ContainsAny(text, "?#"):
		return nil, errors.New("must not have a query or a fragment")
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

func baseURL(text string) (any, error) {
	u, err := ParseBaseURL(text)
	if err != nil {
		return nil, err
	}
	if endpoint := endpointPattern.FindString(u.Path); endpoint != "" {
		return nil, fmt.Errorf("must be the base URL, without %s: the client adds that", endpoint)
	}
	return u.String(), nil
}

// SameOrigin reports whether two base URLs have one scheme, host and port, and so may be given the same key.
func SameOrigin(a, b string) bool {
	first, firstErr := ParseBaseURL(a)
	second, secondErr := ParseBaseURL(b)
	return firstErr == nil && secondErr == nil &&
		first.Scheme == second.Scheme && first.Hostname() == second.Hostname() && portOf(first) == portOf(second)
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

func pathPrefix(text string) (any, error) {
	if strings.EqualFold(text, MessagesPrefixAuto) {
		return MessagesPrefixAuto, nil
	}
	// So "/" means no prefix, for shells that cannot set a variable to nothing.
	path := strings.TrimRight(text, "/")
	if !pathPattern.MatchString(path) {
		return nil, errors.New("must be auto, empty, or a path such as /anthropic")
	}
	return path, nil
}

func variableName(text string) (any, error) {
	if !variablePattern.MatchString(text) {
		return nil, errors.New("must be the name of an environment variable, in capitals, and not the key itself")
	}
	return text, nil
}

// reaches reports whether a request to the URL would arrive at the listen address. It asks no DNS server.
func reaches(rawURL, listen string) bool {
	u, err := url.Parse(rawURL)
	host, port, listenErr := net.SplitHostPort(listen)
	if err != nil || listenErr != nil || portOf(u) != port {
		return false
	}
	target, bound := literalIP(u.Hostname()), literalIP(host)
	switch {
	case strings.EqualFold(u.Hostname(), host):
		return true
	case host == "" || bound.IsUnspecified():
		return target.IsLoopback() || target.IsUnspecified() || isOwnIP(target)
	case u.Hostname() == "localhost" || target.IsUnspecified():
		return bound.Equal(net.IPv6loopback) || bound.Equal(literalIP("localhost"))
	}
	return bound != nil && bound.Equal(target)
}

func literalIP(host string) net.IP {
	if strings.EqualFold(host, "localhost") {
		return net.IPv4(127, 0, 0, 1)
	}
	return net.ParseIP(host)
}

func isOwnIP(ip net.IP) bool {
	addresses, _ := net.InterfaceAddrs() // without the list, no address is known to be ours
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && network.IP.Equal(ip) {
			return true
		}
	}
	return false
}
