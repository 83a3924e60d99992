//go:debug x509usefallbackroots=1

package proxy_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// tunnelledHost is a name for loopback that, unlike "localhost", HTTPS_PROXY applies to.
const tunnelledHost = "upstream.localhost"

var (
	certificate tls.Certificate
	tunnelled   sync.Map // the addresses that the tunnel was asked for
)

// TestMain sets up what Go reads once in a process: its roots and HTTPS_PROXY.
func TestMain(m *testing.M) {
	certificate = trustNewCertificate()
	tunnel := httptest.NewServer(http.HandlerFunc(serveTunnel))
	for name, value := range map[string]string{"HTTPS_PROXY": tunnel.URL, "NO_PROXY": "", "no_proxy": "", fallbackKeyEnv: fallbackKey} {
		must(0, os.Setenv(name, value))
	}
	must(0, flag.Set("rapid.seed", "1")) // the command line is parsed later, and wins
	code := m.Run()
	tunnel.Close()
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func trustNewCertificate() tls.Certificate {
	key := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{
		NotAfter: time.Now().Add(24 * time.Hour), DNSNames: []string{tunnelledHost}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	x509.SetFallbackRoots(roots)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// serveTunnel is a CONNECT proxy that reaches nothing but loopback.
func serveTunnel(w http.ResponseWriter, r *http.Request) {
	host, port, _ := net.SplitHostPort(r.Host)
	if r.Method != http.MethodConnect || host != tunnelledHost {
		http.Error(w, "not the test's upstream", http.StatusForbidden)
		return
	}
	tunnelled.Store(r.Host, true)
	far := must(net.Dial("tcp", "127.0.0.1:"+port))
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	must(0, err)
	defer near.Close()
	fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near); far.Close() }()
	_, _ = io.Copy(near, far)
}
