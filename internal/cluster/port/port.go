// Package port reserves loopback ports, so that runs never collide and a server
// that restarts finds its port still free.
package port

import (
	"fmt"
	"net"
	"runtime"
	"strconv"
	"syscall"
)

// Host is the only address that anything binds.
const Host = "127.0.0.1"

// Port is a reserved TCP port.
type Port struct {
	Number int
	socket int
}

// Reserve binds a socket and never listens on it. Linux then hands the port to
// nobody by chance, yet lets a server with SO_REUSEADDR listen on it by number.
func Reserve() (*Port, error) {
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("reserve a port: %w", err)
	}
	p := &Port{socket: socket}
	if err := p.bind(); err != nil {
		p.Close()
		return nil, fmt.Errorf("reserve a port: %w", err)
	}
	if runtime.GOOS != "linux" {
		p.Close() // elsewhere the socket would keep the server out too
	}
	return p, nil
}

func (p *Port) bind() error {
	if err := syscall.SetsockoptInt(p.socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	if err := syscall.Bind(p.socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return err
	}
	addr, err := syscall.Getsockname(p.socket)
	if err != nil {
		return err
	}
	p.Number = addr.(*syscall.SockaddrInet4).Port
	return nil
}

// String returns the port's number.
func (p *Port) String() string { return strconv.Itoa(p.Number) }

// Addr returns host:port.
func (p *Port) Addr() string { return net.JoinHostPort(Host, p.String()) }

// Close gives the port back.
func (p *Port) Close() {
	if p.socket >= 0 {
		_ = syscall.Close(p.socket) // nothing was written, so nothing can be lost
		p.socket = -1
	}
}
