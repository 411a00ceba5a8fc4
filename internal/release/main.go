// Release builds a static archive of the belfry command for each supported
// system into dist/, with a SHA256SUMS file. It replaces what dist/ held. Run
// it from the repository's root, as `make release` does:
//
//	go run ./internal/release v1.2.3
package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

const dist = "dist"

type target struct{ os, arch string }

var (
	targets = []target{
		{"darwin", "amd64"}, {"darwin", "arm64"},
		{"linux", "amd64"}, {"linux", "arm64"},
		{"windows", "amd64"}, {"windows", "arm64"},
	}
	documents = []string{"README.md", "README.zh-CN.md", "LICENSE", "CHANGELOG.md", "examples/jobs.yaml"}

	// A version goes into file names and linker flags.
	validVersion = regexp.MustCompile(`^\w[\w.+-]*$`)
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	if len(os.Args) != 2 {
		log.Fatal("give one version, as in: make release VERSION=v1.2.3")
	}
	if err := release(os.Args[1], targets); err != nil {
		log.Fatal(err)
	}
}

// release writes SHA256SUMS last, so a dist/ that has it is complete.
func release(version string, targets []target) error {
	if !validVersion.MatchString(version) {
		return fmt.Errorf("version %q must be letters, digits and ._+-, such as v1.2.3", version)
	}
	var docs []file
	for _, name := range documents {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		docs = append(docs, file{name, 0o644, data})
	}
	if err := os.RemoveAll(dist); err != nil {
		return err
	}
	if err := os.Mkdir(dist, 0o755); err != nil {
		return err
	}

	var sums bytes.Buffer
	for _, t := range targets {
		program, extension, pack := "belfry", ".tar.gz", writeTarGz
		if t.os == "windows" {
			program, extension, pack = "belfry.exe", ".zip", writeZip
		}
		binary, err := build(version, t)
		if err != nil {
			return err
		}
		folder := fmt.Sprintf("belfry_%s_%s_%s", version, t.os, t.arch)
		var archive bytes.Buffer
		if err := pack(&archive, folder, append([]file{{program, 0o755, binary}}, docs...)); err != nil {
			return err
		}
		path := filepath.Join(dist, folder+extension)
		if err := os.WriteFile(path, archive.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums.Bytes(), 0o644)
}

func build(version string, t target) ([]byte, error) {
	path := filepath.Join(dist, "binary")
	defer os.Remove(path)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", path, "./cmd/belfry")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build for %s/%s: %w\n%s", t.os, t.arch, err, out)
	}
	return os.ReadFile(path)
}
