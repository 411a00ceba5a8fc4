package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A MissingError says that a program is not installed, and how to get it.
type MissingError struct {
	Program  string
	Debian   string // the package that has it
	Homebrew string // likewise
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not installed: apt-get install %s, or brew install %s", e.Program, e.Debian, e.Homebrew)
}

// usualPlaces are where Debian and Homebrew put programs off a user's PATH.
var usualPlaces = []string{
	"/usr/sbin", "/usr/local/sbin", "/usr/local/bin", "/opt/homebrew/bin",
	"/usr/lib/postgresql/[1-9][0-9]/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/opt/homebrew/opt/m[ay]*/bin", "/usr/local/opt/m[ay]*/bin", // mariadb@N, mysql@N
	"/Applications/Chromium.app/Contents/MacOS", "/Applications/Google Chrome.app/Contents/MacOS",
}

// find returns the path of want.Program or else of one of its other names.
// Of several versions side by side it takes the newest.
func find(want MissingError, otherNames ...string) (string, error) {
	for _, name := range append([]string{want.Program}, otherNames...) {
		candidates := []string{name}
		for _, place := range usualPlaces {
			matches, _ := filepath.Glob(filepath.Join(place, name))
			slices.Reverse(matches)
			candidates = append(candidates, matches...)
		}
		for _, c := range candidates {
			if path, err := exec.LookPath(c); err == nil {
				return path, nil
			}
		}
	}
	return "", &want
}

// A version is what a program prints for --version.
type version struct{ text, release string }

var releaseNumber = regexp.MustCompile(`[ =](\d+(?:\.\d+)+)`)

func describe(program string) (version, error) {
	out, err := exec.Command(program, "--version").Output()
	if err != nil {
		return version{}, fmt.Errorf("testenv: %s --version: %w", program, err)
	}
	v := version{text: strings.TrimPrefix(string(out), program)}
	if m := releaseNumber.FindStringSubmatch(v.text); m != nil {
		v.release = m[1]
	}
	return v, nil
}

// sibling returns the path of a tool that is installed beside program.
func sibling(program, tool string) (string, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(filepath.Dir(program), "..", "bin", tool))
}
