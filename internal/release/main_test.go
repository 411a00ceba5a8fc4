package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

// inScratchModule moves to a module whose command only prints its version.
func inScratchModule(t *testing.T) {
	t.Helper()
	tree := fstest.MapFS{
		"go.mod":             {Data: []byte("module scratch\n")},
		"cmd/belfry/main.go": {Data: []byte("package main\nvar version string\nfunc main() { print(version) }\n")},
		"dist/stale.zip":     {},
	}
	for _, name := range documents {
		tree[name] = &fstest.MapFile{Data: []byte("text of " + name)}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", tree); err != nil {
		t.Fatal(err)
	}
}

func TestArchiveUnpacksAndRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("uses sha256sum and tar")
	}
	inScratchModule(t)
	if err := release("v1.2.3", []target{{runtime.GOOS, runtime.GOARCH}}); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("sh", "-ec", `cd dist; ls | wc -l; sha256sum --quiet -c SHA256SUMS
		tar xzf *.tar.gz; cd belfry_v1.2.3_linux_*/; cat examples/jobs.yaml; echo; ./belfry`).CombinedOutput()
	if want := "2\ntext of examples/jobs.yaml\nv1.2.3"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestZip(t *testing.T) {
	var buf bytes.Buffer
	if err := writeZip(&buf, "top", []file{{"examples/jobs.yaml", 0o644, []byte("jobs:")}}); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(buf.Bytes()), int64(buf.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if data, err := fs.ReadFile(archive, "top/examples/jobs.yaml"); string(data) != "jobs:" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestRefusalsLeaveDistAlone(t *testing.T) {
	inScratchModule(t)
	if err := os.Remove("CHANGELOG.md"); err != nil {
		t.Fatal(err)
	}
	for version, cause := range map[string]string{"v1 -race": "version", "../v1": "version", "v1": "CHANGELOG.md"} {
		if err := release(version, targets); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("release(%q) = %v; want an error about %s", version, err, cause)
		}
	}
	if _, err := os.Stat("dist/stale.zip"); err != nil {
		t.Error(err)
	}
}
