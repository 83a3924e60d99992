package socket_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"loopproxy/internal/socket"
)

func pair(t *testing.T) (wrapped net.Conn, plain *net.TCPConn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if plain, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		t.Fatal(err)
	}
	if wrapped, err = (socket.Listener{Listener: listener}).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = wrapped.Close(), plain.Close() })
	return wrapped, plain
}

func TestMoreThanTheSocketHoldsGoesBothWaysAndEndsCleanly(t *testing.T) {
	wrapped, plain := pair(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		_, _ = io.CopyN(plain, plain, int64(len(sent)))
		_ = plain.CloseWrite()
	}()
	go func() { _, _ = wrapped.Write(sent) }()
	if got, err := io.ReadAll(wrapped); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestErrorsAreThoseOfAnyConnection(t *testing.T) {
	check := func(op string, err, want error) {
		t.Helper()
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != op || want != nil && !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", op, err, want)
		}
	}
	wrapped, plain := pair(t)
	_ = wrapped.SetDeadline(time.Now().Add(20 * time.Millisecond))
	_, err := wrapped.Write(make([]byte, 64<<20))
	check("write", err, os.ErrDeadlineExceeded)
	_, err = wrapped.Read(make([]byte, 1))
	check("read", err, os.ErrDeadlineExceeded)

	_, _, _ = wrapped.SetDeadline(time.Time{}), plain.SetLinger(0), plain.Close()
	_, err = wrapped.Read(make([]byte, 1))
	check("read", err, nil) // a reset, which must not pass for the end

	_ = wrapped.Close()
	_, err = wrapped.Write([]byte{0})
	check("write", err, net.ErrClosed)
}
