package target

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 32768; }
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp;
  fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
  upstream api { server %[2]s; keepalive 1024; }
  server {
    listen %[1]s backlog=4096;
    client_max_body_size 0;
    location / {
      proxy_pass %[3]s://api;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_buffering off;
      proxy_request_buffering off;
    }
  }
}
`

// command returns the command line of a target and the address where it will listen.
func (l *Launcher) command(ctx context.Context, name string, upstream *url.URL) (argv []string, listen string, err error) {
	if listen, err = freeAddress(); err != nil {
		return nil, "", err
	}
	program, err := l.Program(ctx, name)
	if err != nil {
		return nil, "", err
	}
	config := filepath.Join(l.Scratch, name+".conf")
	switch name {
	case Nginx:
		// The Go programs raise their own limit on open files.
		argv = []string{"/bin/sh", "-c", `ulimit -n "$(ulimit -Hn)"; exec "$@"`, "sh", program, "-p", l.Scratch, "-e", "stderr", "-c", config}
		err = os.WriteFile(config, fmt.Appendf(nil, nginxConfig, listen, upstream.Host, upstream.Scheme), 0o600)
	case ReverseProxy:
		argv = []string{program, ReverseProxy, listen, upstream.String()}
	case Loopproxy:
		argv = []string{program, "serve", "--listen", listen, "--upstream", upstream.String()}
	}
	return argv, listen, err
}

// Program returns the path of a target's executable.
func (l *Launcher) Program(ctx context.Context, name string) (string, error) {
	switch {
	case name == ReverseProxy:
		return os.Executable()
	case name != Loopproxy:
		return exec.LookPath(name)
	case l.Binary != "":
		return filepath.Abs(l.Binary)
	}
	l.Binary = filepath.Join(l.Scratch, Loopproxy)
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", l.Binary, "loopproxy/cmd/loopproxy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building loopproxy: %w\n%s", err, output)
	}
	return l.Binary, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// ServeReverseProxy is the ReverseProxy target. The launcher runs its own
// executable with the arguments "reverseproxy", listen and upstream to reach it.
func ServeReverseProxy(listen, upstream string) error {
	base, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	server := http.Server{Addr: listen, Handler: NewReverseProxy(base), ReadHeaderTimeout: time.Minute}
	return server.ListenAndServe()
}

// NewReverseProxy returns the standard library's proxy, which reads nothing.
func NewReverseProxy(upstream *url.URL) http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true, ForceAttemptHTTP2: true},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick answer closes the request's body while it is still being sent.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}
