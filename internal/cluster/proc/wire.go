package proc

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
)

type op string

const (
	opStart  op = "start"
	opPause  op = "pause"
	opResume op = "resume"
	opKill   op = "kill"
	opList   op = "list"
)

// greeting is the supervisor's first message.
type greeting struct {
	Root string
}

type request struct {
	Call    uint32
	Op      op
	Tree    uint32
	Program program // for opStart, which also carries three files
}

// program is a Spec, resolved by the harness or, with no Path yet, by an adopted supervisor.
type program struct {
	Path, Dir string
	Argv, Env []string
	User      *User
}

// reply answers a call or, with Exit set, reports the end of a process.
type reply struct {
	Call uint32
	Err  string
	PIDs []int
	Exit *exit
}

type exit struct {
	Tree   uint32
	Status syscall.WaitStatus
}

// wire carries length-prefixed messages, and open files with them, over a Unix
// socket. Any goroutine may send; one receives.
type wire struct {
	conn    *net.UnixConn
	sending sync.Mutex
}

const (
	headerSize = 4
	maxFiles   = 3
)

func socketPair() (a, b *os.File, err error) {
	// An end that leaked into another child would hide the harness's death.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "harness"), nil
}

// newWire takes over socket.
func newWire(socket *os.File) (*wire, error) {
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("not a Unix socket"), conn.Close(), socket.Close())
	}
	return &wire{conn: unixConn}, socket.Close()
}

func (w *wire) send(message any, files ...*os.File) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(message); err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd()) // also makes it blocking, as a child expects
		}
		rights = syscall.UnixRights(fds...)
		defer runtime.KeepAlive(files)
	}
	w.sending.Lock()
	defer w.sending.Unlock()
	header := binary.BigEndian.AppendUint32(nil, uint32(body.Len()))
	if _, _, err := w.conn.WriteMsgUnix(header, rights, nil); err != nil {
		return err
	}
	_, err := w.conn.Write(body.Bytes())
	return err
}

// receive decodes the next message and returns the descriptors that came with it.
func (w *wire) receive(message any) (fds []int, err error) {
	header := make([]byte, headerSize)
	control := make([]byte, syscall.CmsgSpace(maxFiles*4))
	n, controlLen, _, _, err := w.conn.ReadMsgUnix(header, control)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(w.conn, header[n:]); err != nil {
		return nil, err
	}
	controls, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if err != nil {
		return nil, err
	}
	if len(controls) > 0 {
		if fds, err = syscall.ParseUnixRights(&controls[0]); err != nil {
			return nil, err
		}
	}
	body := make([]byte, binary.BigEndian.Uint32(header))
	if _, err := io.ReadFull(w.conn, body); err != nil {
		return nil, err
	}
	return fds, gob.NewDecoder(bytes.NewReader(body)).Decode(message)
}

func isHangUp(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, net.ErrClosed)
}
