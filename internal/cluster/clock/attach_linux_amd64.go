package clock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Attaches says that this platform can move the clock of any program.
const Attaches = true

// attach makes one process follow the clock in file. It returns
// os.ErrProcessDone if the process has ended.
func attach(pid int, file *os.File) error {
	// A look from outside spares an attached process the freeze. It can fail
	// in the middle of an exec, so errors are left to the look that follows.
	if l, err := readLayout(pid); err == nil {
		if done, err := isAttached(l, file); done {
			return err
		}
	}
	err := whileFrozen(pid, func(threads []thread) error { return patch(threads, file) })
	switch {
	case err == nil:
		return nil
	case hasEnded(pid):
		return os.ErrProcessDone
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	default:
		return err
	}
}

func isAttached(l *layout, file *os.File) (bool, error) {
	mapping, ok := l.followed()
	if ok && !strings.Contains(mapping.line, "/"+filepath.Base(file.Name())) {
		return true, errors.New("it already follows another clock")
	}
	return ok, nil
}

// patch maps the stub and the clock's page into a frozen process, and points
// the vDSO at them.
func patch(threads []thread, file *os.File) error {
	worker := threads[0]
	l, err := readLayout(worker.tid)
	if err != nil {
		return err
	}
	if done, err := isAttached(l, file); done {
		return err
	}
	address, err := l.freeSpace()
	if err != nil {
		return err
	}
	for _, t := range threads {
		if err := t.stepWhile(l.splitsJump); err != nil {
			return err
		}
	}
	// Writes to this file ignore page protection and copy on write, so only
	// this process's vDSO changes.
	mem, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", worker.tid), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = mem.Close() }()
	if err := worker.borrow(l.syscall, func(call remoteCall) error { return load(call, mem, address, file) }); err != nil {
		return err
	}
	for i, entry := range l.entries {
		if _, err := mem.WriteAt(jump(entry, address+entryPoints[i].offset), int64(entry)); err != nil {
			return fmt.Errorf("%w: patch the vDSO: %w", ErrUnsupported, err)
		}
	}
	return nil
}

// load has the process map the stub at address, and file right after it.
func load(call remoteCall, mem *os.File, address uint64, file *os.File) (err error) {
	content := slices.Concat(stub, []byte(file.Name()), []byte{0})
	if len(content) > pageSize {
		return fmt.Errorf("the path %s is too long", file.Name())
	}
	const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_FIXED_NOREPLACE
	if _, err := call(unix.SYS_MMAP, address, patchSize, unix.PROT_READ|unix.PROT_EXEC, flags); err != nil {
		return fmt.Errorf("map the stub: %w", err)
	}
	defer func() {
		if err != nil {
			_, _ = call(unix.SYS_MUNMAP, address, patchSize)
		}
	}()
	if _, err := mem.WriteAt(content, int64(address)); err != nil {
		return fmt.Errorf("%w: write the stub: %w", ErrUnsupported, err)
	}
	fd, err := openThere(call, file, address+uint64(len(stub)))
	if err != nil {
		return fmt.Errorf("have it open %s: %w", file.Name(), err)
	}
	_, err = call(unix.SYS_MMAP, address+pageSize, pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED, fd)
	_, closeErr := call(unix.SYS_CLOSE, fd)
	if err = errors.Join(err, closeErr); err != nil {
		return fmt.Errorf("map %s: %w", file.Name(), err)
	}
	return nil
}

// openThere has the process open file, whose name is at path in its memory.
func openThere(call remoteCall, file *os.File, path uint64) (fd uint64, err error) {
	uid, err := call(unix.SYS_GETEUID)
	if err != nil {
		return 0, err
	}
	// Lent to the process's user for the moment, rather than open to all.
	var owner unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &owner); err != nil {
		return 0, err
	}
	if uint32(uid) != owner.Uid {
		if err := file.Chown(int(uid), -1); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, file.Chown(int(owner.Uid), -1)) }()
	}
	return call(unix.SYS_OPEN, path, unix.O_RDWR|unix.O_CLOEXEC)
}
