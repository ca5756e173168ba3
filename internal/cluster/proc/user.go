package proc

import (
	"io/fs"
	"os"
	"path/filepath"
)

// nobody is the id that Linux gives to that user and its group.
const nobody = 65534

// ServerUser is whom servers run as: nobody in place of root, and otherwise nil, for ourselves.
func ServerUser() *User {
	if os.Geteuid() != 0 {
		return nil
	}
	return &User{UID: nobody, GID: nobody}
}

// Own makes a file or folder private to the user.
func (u *User) Own(root string) error {
	if err := os.Chmod(root, 0o700); err != nil || u == nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(u.UID), int(u.GID))
	})
}

// openToAll reports whether any user may pass through a folder and those above it.
func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == filepath.Dir(dir) || openToAll(filepath.Dir(dir)))
}
