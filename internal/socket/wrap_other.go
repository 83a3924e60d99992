//go:build !linux

package socket

import "net"

// Wrap returns conn: the saving has been measured only on Linux.
func Wrap(conn net.Conn) net.Conn { return conn }
