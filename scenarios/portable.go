package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Save writes the scenario to a file that runs from any working folder, also
// after its repository is moved or cloned, or the file is copied within it.
func (s *Scenario) Save(path string) error {
	portable, err := s.seenFrom(filepath.Dir(path))
	if err != nil {
		return err
	}
	text, err := portable.YAML()
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

// seenFrom returns a copy of the scenario whose paths suit a file in a folder.
func (s *Scenario) seenFrom(folder string) (*Scenario, error) {
	saved := *s
	saved.DriverDir, saved.DriverDirInRepo = "", ""
	if s.Driver == "" && s.App == nil {
		return &saved, nil
	}
	working, err := filepath.Abs(s.DriverDir)
	if err != nil {
		return nil, err
	}
	if folder, err = realPath(folder); err != nil {
		return nil, err
	}
	dir, err := realPath(working)
	if err != nil {
		return nil, err
	}
	if s.absoluteDir && !within(cmp.Or(repositoryOf(folder), workingFolder()), dir) {
		saved.DriverDir = s.DriverDir
		return &saved, nil
	}
	if saved.DriverDir, err = filepath.Rel(folder, dir); err != nil {
		return nil, err
	}
	// The user may have spelled the driver's folder with or without its symbolic links.
	saved.Driver = fromPWD(fromPWD(s.Driver, working, "."), dir, ".")
	if root := repositoryOf(dir); root != "" {
		saved.DriverDirInRepo, _ = filepath.Rel(root, dir) // both are absolute
		up, _ := filepath.Rel(dir, root)
		saved.Driver = fromPWD(saved.Driver, root, up)
	}
	return &saved, nil
}

// TextFor returns a scenario file's text, as a copy in another folder must have it.
func TextFor(path, folder string) ([]byte, error) {
	s, err := ReadFile(path)
	if err != nil || s.DriverDir == "" || s.absoluteDir {
		return os.ReadFile(path)
	}
	if folder, err = realPath(folder); err != nil {
		return nil, err
	}
	if s.DriverDir, err = filepath.Rel(folder, s.DriverDir); err != nil {
		return nil, err
	}
	return s.YAML()
}

var changesFolder = regexp.MustCompile(`(^|[\s;&|(])cd\s[^;&|]*`)

// fromPWD respells the paths in a shell command that lie in an absolute folder,
// so that they start from $PWD. The shell makes them absolute again, so they
// still hold for a program that changes its folder. The way leads from $PWD to the folder.
func fromPWD(command, folder, way string) string {
	if folder == string(filepath.Separator) {
		return command
	}
	// After a cd, $PWD is another folder.
	if cd := changesFolder.FindStringIndex(command); cd != nil && cd[1] < len(command) {
		return fromPWD(command[:cd[1]], folder, way) + command[cd[1]:]
	}
	suffix := strings.TrimSuffix("/"+way, "/.")
	spelling := regexp.QuoteMeta(folder) + "|" + regexp.QuoteMeta(strings.ReplaceAll(folder, " ", `\ `))
	var out strings.Builder
	done := 0
	for _, at := range regexp.MustCompile(`(?:^|[\s=:'"])(`+spelling+`)(?:$|[/\s:;'"])`).FindAllStringSubmatchIndex(command, -1) {
		pwd := map[rune]string{0: `"$PWD"`, '"': `$PWD`, '\'': `'"$PWD"'`}[openQuote(command[:at[2]])]
		out.WriteString(command[done:at[2]] + pwd + suffix)
		done = at[3]
	}
	return out.String() + command[done:]
}

// openQuote returns the quotation mark that is open at the end of some shell text, or 0.
func openQuote(text string) (open rune) {
	escaped := false
	for _, c := range text {
		switch {
		case escaped:
			escaped = false
		case c == '\\' && open != '\'':
			escaped = true
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}

// locateDriver makes the driver's folder absolute, for a scenario read from a file in a folder.
func (s *Scenario) locateDriver(folder string) error {
	if s.absoluteDir = filepath.IsAbs(s.DriverDir); s.absoluteDir || s.DriverDir+s.DriverDirInRepo == "" && s.App == nil {
		return nil
	}
	folder, err := realPath(folder)
	if err != nil {
		return err
	}
	s.DriverDir = filepath.Join(folder, s.DriverDir)
	// The two fields disagree once the file has been copied, or the project moved within its repository.
	if root := repositoryOf(folder); root != "" && s.DriverDirInRepo != "" {
		inRepo := filepath.Join(root, s.DriverDirInRepo)
		if isFolder(inRepo) && (s.namesFileIn(inRepo) || !s.namesFileIn(s.DriverDir)) {
			s.DriverDir = inRepo
		}
	}
	return nil
}

// namesFileIn reports whether a word of the driver's command is a file in a folder.
func (s *Scenario) namesFileIn(dir string) bool {
	return slices.ContainsFunc(strings.Fields(s.commands()), func(word string) bool {
		word = strings.NewReplacer(`"`, "", "'", "", "$PWD", ".").Replace(word)
		info, err := os.Stat(filepath.Join(dir, word))
		return !filepath.IsAbs(word) && err == nil && !info.IsDir()
	})
}

// commands returns what is run in the driver's or the app's folder.
func (s *Scenario) commands() string {
	if s.App == nil {
		return s.Driver
	}
	return strings.Join(append(slices.Collect(maps.Values(s.Setup)), s.App.Start, s.App.Operation.Run), " ")
}

var localProgram = regexp.MustCompile(`^(\.\.?/[\w./-]+)(\s|$)`)

// checkDriverDir refuses a folder in which the driver is sure not to start.
func (s *Scenario) checkDriverDir() error {
	const mend = "set driver-dir to the driver's folder, relative to this file"
	if s.DriverDir == "" {
		return nil
	}
	if !isFolder(s.DriverDir) {
		return s.Wrong("driver-dir", fmt.Errorf("there is no folder %s; %s", s.DriverDir, mend))
	}
	if program := localProgram.FindStringSubmatch(s.Driver); program != nil {
		if _, err := os.Stat(filepath.Join(s.DriverDir, program[1])); err != nil {
			return s.Wrong("driver-dir", fmt.Errorf("there is no %s in %s; %s", program[1], s.DriverDir, mend))
		}
	}
	return nil
}

// repositoryOf returns the top of the Git repository that holds an absolute folder, or "".
func repositoryOf(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// realPath returns an absolute path without symbolic links, in which ".." means what it seems to.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func workingFolder() string {
	dir, _ := realPath(".") // nothing lies within a folder that is gone
	return dir
}

func within(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}
