package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

const systemTemp = "/tmp"

// plainPath leaves room in the 104 bytes of a socket's path, and needs no quoting in a server's own scripts.
var plainPath = regexp.MustCompile(`^/[\w./-]{1,50}$`)

// makeRoot makes the folder for all temporary files, under $TMPDIR. If its path is not plain, it returns that of a link to it.
func makeRoot() (root string, remove func() error, err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	if _, err := os.Stat(parent); err == nil && ServerUser() != nil && !openToAll(parent) {
		parent = systemTemp // The servers could not reach it.
	}
	folder, err := os.MkdirTemp(parent, "lockpick-")
	if err != nil {
		return "", nil, fmt.Errorf("make a folder in TMPDIR: %w", err)
	}
	root, remove = folder, func() error { return removeAll(folder) }
	if link := filepath.Join(systemTemp, filepath.Base(folder)); !plainPath.MatchString(folder) && os.Symlink(folder, link) == nil {
		root, remove = link, func() error { return errors.Join(removeAll(folder), os.Remove(link)) }
	}
	if err := os.Chmod(folder, 0o711); err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return root, remove, nil
}

// removeAll is os.RemoveAll that also gets past read-only folders.
func removeAll(root string) error {
	// Whatever this fails to open up, RemoveAll reports.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	// A server in a container may go on adding files for a moment.
	var err error
	return poll(func() (bool, error) {
		if err = os.RemoveAll(root); errors.Is(err, syscall.ENOTEMPTY) {
			return false, nil
		}
		return true, err
	}, func() error { return err })
}
