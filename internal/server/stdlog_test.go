package server

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestStandardLog_DropsWhatNetHTTPQuotes(t *testing.T) {
	core, logged := observer.New(zap.DebugLevel)
	redirectStandardLog(zap.New(core))
	defer log.SetOutput(os.Stderr)

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("marker") }))
	if response, err := server.Client().Get(server.URL); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	server.Close()
	log.Printf("Unsolicited response received on idle HTTP channel starting with %q", "marker")

	if logged.Len() != 2 {
		t.Errorf("want both messages, got %v", logged.All())
	}
	for _, entry := range logged.All() {
		if strings.Contains(entry.Message, "marker") {
			t.Errorf("logged: %s", entry.Message)
		}
	}
}
