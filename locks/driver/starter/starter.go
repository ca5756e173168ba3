// Package starter writes a small working driver for a user to put their own lock into, or an application to start from.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The underscore keeps the Go starter out of this module's packages.
//
//go:embed _templates
var templates embed.FS

// Language describes one starter.
type Language struct {
	Name         string
	LockFile     string // the one that the user edits
	ProtocolFile string
	RedisFile    string // serves only the placeholder lock

	backend string // With none, the starter needs only the standard library.
	library library
}

// Languages lists every starter.
var Languages = []Language{
	{Name: "go", LockFile: "lock.go", ProtocolFile: "protocol.go", RedisFile: "resp.go"},
	{Name: "python", LockFile: "lock.py", ProtocolFile: "protocol.py", RedisFile: "resp.py"},
	{Name: "java", LockFile: "MyLock.java", ProtocolFile: "Protocol.java", RedisFile: "Resp.java"},
	{Name: "node", LockFile: "lock.cjs", ProtocolFile: "protocol.cjs", RedisFile: "resp.cjs"},
	{Name: "php", LockFile: "lock.php", ProtocolFile: "protocol.php", RedisFile: "resp.php"},
}

// File is one file of a starter.
type File struct {
	Name string
	Text string
}

// Files returns what Write writes.
func (l Language) Files() ([]File, error) {
	blanks := strings.NewReplacer("{{lock}}", l.LockFile, "{{protocol}}", l.ProtocolFile,
		"{{redis}}", l.RedisFile, "{{commands}}", strings.Join(l.Commands(), "\n"), "{{backend}}", l.backend, "{{library}}", l.library.name)
	folders := []string{"_templates/common", "_templates/" + l.Name}
	if l.backend != "" {
		folders = append(folders, "_templates/libraries", path.Join("_templates/libraries", l.Name, l.library.folder))
	}
	var files []File
	for _, folder := range folders {
		entries, err := templates.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := strings.TrimSuffix(entry.Name(), ".tmpl") // A folder with a go.mod could not be embedded.
			if entry.IsDir() || name == l.RedisFile && l.backend != "" {
				continue
			}
			text, err := templates.ReadFile(path.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(slices.DeleteFunc(files, func(f File) bool { return f.Name == name }), File{name, blanks.Replace(string(text))})
		}
	}
	return files, nil
}

// Write creates the starter in dir, and returns the names of its files. It
// writes all of them or none, and overwrites nothing.
func (l Language) Write(dir string) ([]string, error) {
	files, err := l.Files()
	if err != nil {
		return nil, err
	}
	return write(files, dir)
}

func write(files []File, dir string) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		if err := file.create(dir); err != nil {
			for _, name := range names {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
			return nil, err
		}
		names = append(names, file.Name)
	}
	return names, nil
}

func (f File) create(dir string) error {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(f.Text, "#!") {
		mode = 0o755
	}
	name := filepath.Join(dir, f.Name)
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, so nothing was written; choose a new folder", name)
	} else if err != nil {
		return err
	}
	_, err = out.WriteString(f.Text)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
