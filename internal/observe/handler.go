package observe

import (
	"embed"
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"loopproxy/internal/browser"
)

const pagePath = "/loopproxy/"

// Trusted Types makes the browser refuse to parse a string as HTML, so model text
// stays text even if the script were to slip.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed page
var pageFiles embed.FS

// Types are spelt out because Windows takes them from the registry, where .js is
// often text/plain, and a browser will not run that.
var pageAssets = map[string]string{
	"style.css":   "text/css; charset=utf-8",
	"icon.svg":    "image/svg+xml",
	"app.js":      javaScript,
	"chart.js":    javaScript,
	"dom.js":      javaScript,
	"failures.js": javaScript,
	"feed.js":     javaScript,
	"language.js": javaScript,
	"stories.js":  javaScript,
	"story.js":    javaScript,
	"strings.js":  javaScript,
}

const javaScript = "text/javascript; charset=utf-8"

// Handler serves all our own routes: /metrics, /healthz, /readyz, the status page
// under /loopproxy/, and a link to it at /. It is safe on any listener.
func (o *Observer) Handler() http.Handler {
	router := chi.NewRouter()
	router.Use(browserPolicy, o.refuseForeignPages, middleware.GetHead)

	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(o.metrics.registry, promhttp.HandlerOpts{}))
	router.Get("/healthz", serveOK)
	router.Get("/readyz", o.serveReadiness)
	// Browsers ask for these unbidden.
	router.Get("/favicon.ico", serveFile("icon.svg", pageAssets["icon.svg"]))

	router.Group(func(page chi.Router) {
		page.Use(o.requireTrustedHost)
		page.Get("/", serveFile("root.html", "text/html; charset=utf-8"))
		page.Method(http.MethodGet, "/loopproxy", http.RedirectHandler(pagePath, http.StatusFound))
		page.Get(pagePath, serveFile("index.html", "text/html; charset=utf-8"))
		page.Get(pagePath+"events", o.serveFeed)
		page.Get(pagePath+"excerpts", o.serveExcerpts)
		for name, contentType := range pageAssets {
			page.Get(pagePath+name, serveFile(name, contentType))
		}
	})
	return router
}

func browserPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

const untrustedHost = "loopproxy: this host name is not trusted. Use localhost or an IP address, or add the name to allowed_hosts."

func (o *Observer) refuseForeignPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case browser.CrossOrigin(r):
			http.Error(w, "loopproxy: other web pages may not read this one.", http.StatusForbidden)
		case browser.FromForeignPage(r, o.settings.Load().allowedHosts):
			http.Error(w, untrustedHost, http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// requireTrustedHost guards the status page. Only browsers need it, so it does not
// depend on telling them from programs.
func (o *Observer) requireTrustedHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !browser.TrustedHost(r.Host, o.settings.Load().allowedHosts) {
			http.Error(w, untrustedHost, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func serveOK(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n")
}

// serveReadiness ignores the upstream: taking every replica out of service would
// only replace DeepSeek's error with a vaguer one.
func (o *Observer) serveReadiness(w http.ResponseWriter, r *http.Request) {
	if o.draining() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	serveOK(w, r)
}

func serveFile(name, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		http.ServeFileFS(w, r, pageFiles, "page/"+name)
	}
}
