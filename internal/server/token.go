package server

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// tokenPath returns where the admin token of a --db value is kept by default.
func tokenPath(db string) string {
	if isFile(db) {
		return db + ".token"
	}
	return "belfry.token"
}

// keepToken reads or makes the token file, and leaves word of it for FindToken until forget is called.
func (sv *server) keepToken() (forget func(), err error) {
	chosen := sv.TokenFile != ""
	if sv.TokenFile, err = filepath.Abs(cmp.Or(sv.TokenFile, tokenPath(sv.DB))); err != nil {
		return nil, err
	}
	if sv.Token, err = loadToken(sv.TokenFile, chosen); err != nil {
		return nil, fmt.Errorf("the admin token: %w; or else set BELFRY_TOKEN", err)
	}
	_, port, _ := net.SplitHostPort(sv.listener.Addr().String())
	pointer, err := pointerPath(port)
	if err != nil || os.MkdirAll(filepath.Dir(pointer), 0o700) != nil || os.WriteFile(pointer, []byte(sv.TokenFile), 0o600) != nil {
		return func() {}, nil // an account without a home still finds the file from its directory
	}
	return func() { _ = os.Remove(pointer) }, nil
}

// loadToken trusts the mode of a file that was chosen, such as a container's mounted secret.
func loadToken(path string, chosen bool) (string, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		token := rand.Text()
		_, err = file.WriteString(token + "\n")
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
			_ = os.Remove(path)
		}
		return token, err
	}
	info, missing := os.Stat(path)
	if missing != nil {
		return "", fmt.Errorf("%w; give a place for it with --token-file", err)
	}
	if !chosen && runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
		return "", fmt.Errorf("other users can open %s; delete it to get a new token, or chmod 600 it", path)
	}
	if info.Size() == 0 {
		time.Sleep(time.Second) // a node that started at the same moment may be writing it
	}
	return readToken(path)
}

func readToken(path string) (string, error) {
	data, err := os.ReadFile(path)
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it, and the server makes a new one", path)
	}
	return token, err
}

// pointerPath names the user's own file that holds the path of the token for a local port.
func pointerPath(port string) (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "belfry", "port-"+port), err
}

// FindToken returns the admin token of the server on a port of this machine: the
// one in BELFRY_TOKEN_FILE, the one that this user's server on that port uses, or
// the one that a server started in this directory would.
func FindToken(port string) (string, error) {
	if path := os.Getenv("BELFRY_TOKEN_FILE"); path != "" {
		return readToken(path)
	}
	paths := []string{tokenPath(cmp.Or(os.Getenv("BELFRY_DB"), DefaultDB)), "belfry.token"}
	if pointer, err := pointerPath(port); err == nil {
		if path, err := os.ReadFile(pointer); err == nil {
			paths = append([]string{string(path)}, paths...)
		}
	}
	for _, path := range paths {
		if token, err := readToken(path); !errors.Is(err, fs.ErrNotExist) {
			return token, err
		}
	}
	return "", fmt.Errorf("looked for %s", strings.Join(paths, " and "))
}
