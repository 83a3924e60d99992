package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Wrap returns a connection that does not tell Go's scheduler of its reads and
// writes. The socket never blocks, so there is nothing to tell; yet telling wakes
// the runtime's monitor thread, which costs more than guarding an event does.
// Waiting and deadlines are still the net package's.
func Wrap(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &quietConn{TCPConn: tcp, raw: raw}
	c.reading.try, c.writing.try = c.reading.read, c.writing.write
	return c
}

type quietConn struct {
	*net.TCPConn
	raw              syscall.RawConn
	reading, writing transfer
}

// transfer is one direction's call in progress. A closure for each would be an allocation.
type transfer struct {
	mu    sync.Mutex
	try   func(fd uintptr) (finished bool)
	buf   []byte
	done  int
	errno syscall.Errno
}

func (c *quietConn) Read(b []byte) (int, error) {
	n, err := c.run(&c.reading, "read", c.raw.Read, b)
	if n == 0 && err == nil && len(b) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *quietConn) Write(b []byte) (int, error) { return c.run(&c.writing, "write", c.raw.Write, b) }

func (c *quietConn) run(t *transfer, op string, untilFinished func(func(uintptr) bool) error, b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf, t.done, t.errno = b, 0, 0
	err := untilFinished(t.try)
	t.buf = nil
	switch failure, ok := errors.AsType[*net.OpError](err); {
	case ok:
		failure.Op = op // net/http tells errors apart by it
	case err == nil && t.errno != 0:
		err = &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError(op, t.errno)}
	}
	return t.done, err
}

func (t *transfer) read(fd uintptr) bool {
	t.call(syscall.SYS_READ, fd)
	return t.errno != syscall.EAGAIN
}

func (t *transfer) write(fd uintptr) bool {
	for t.call(syscall.SYS_WRITE, fd); t.errno == 0 && t.done < len(t.buf); {
		t.call(syscall.SYS_WRITE, fd)
	}
	return t.errno != syscall.EAGAIN
}

func (t *transfer) call(trap, fd uintptr) {
	rest := t.buf[t.done:]
	for {
		n, _, errno := syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)))
		if t.errno = errno; errno == 0 {
			t.done += int(n)
		}
		if errno != syscall.EINTR {
			return
		}
	}
}
