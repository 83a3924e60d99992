// Package browser tells the requests of web pages from those of programs.
package browser

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// FromForeignPage reports whether a web page other than ours may have made the
// request, either across origins or by pointing its own DNS name at us. Programs
// are never foreign, whatever Host they use, so containers and Kubernetes
// Services need no setting.
func FromForeignPage(r *http.Request, allowedHosts []string) bool {
	return CrossOrigin(r) || fromBrowser(r) && !TrustedHost(r.Host, allowedHosts)
}

// CrossOrigin reports whether a page of another origin made the request.
func CrossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(u.Host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followedLink := r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !followedLink
}

// fromBrowser cannot rely on Origin or Sec-Fetch-Site: after DNS rebinding, a GET
// over plain HTTP has neither. Nor on User-Agent alone, which some browsers let a
// script replace. A script can change Accept-Language too, but not remove it.
func fromBrowser(r *http.Request) bool {
	has := func(name string) bool { return len(r.Header.Values(name)) > 0 }
	if has("Origin") || has("Sec-Fetch-Site") {
		return true
	}
	if has("Sec-Fetch-Mode") {
		// Node's fetch. A browser sends both headers or neither, and a script cannot add one.
		return false
	}
	return has("Accept-Language") || has("Referer") || strings.HasPrefix(r.UserAgent(), "Mozilla/")
}

// TrustedHost accepts the names that no outside DNS server can point at us.
func TrustedHost(host string, allowedHosts []string) bool {
	name := hostName(host)
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost") ||
		slices.ContainsFunc(allowedHosts, func(allowed string) bool { return hostName(allowed) == name })
}

func hostName(hostPort string) string {
	u := url.URL{Host: hostPort}
	return strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
}
