package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"loopproxy/internal/socket"
)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		WriteBufferSize:     1 << 10, // it lives as long as a stream, and only headers pass through it
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
		// Without pings a dead HTTP/2 connection stays in the pool.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second},
	}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return upstreamConn{socket.Wrap(conn)}, nil
}

// upstreamConn sends a body through a large borrowed buffer. Left alone, the
// transport allocates 32 KiB for each request and writes in pieces of that size.
type upstreamConn struct{ net.Conn }

const sendBytes = 128 << 10

var sendBuffers = sync.Pool{New: func() any { return new([sendBytes]byte) }}

func (c upstreamConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := sendBuffers.Get().(*[sendBytes]byte)
	defer sendBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}
