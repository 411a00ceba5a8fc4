package tasks

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/secret"
)

// Nothing here dials: the check is a function of the address alone.
func TestCheckDial(t *testing.T) {
	for address, allowed := range map[string]bool{
		"169.254.169.254:80": false, "169.254.0.1:443": false, "[::ffff:169.254.169.254]:80": false,
		"[fe80::1%eth0]:80": false, "[fd00:ec2::254]:80": false, "100.100.100.200:80": false,
		"127.0.0.1:80": true, "[::1]:80": true, "10.0.0.5:80": true, "169.253.255.255:80": true, "[2001:db8::1]:443": true,
	} {
		if err := checkDial("tcp", address, nil); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestOutputHidesASecretWhereverWritesAreCut(t *testing.T) {
	const value = "correct-horse-battery"
	for _, pad := range []int{0, maxLine - 10, maxLine + 10, maxLine + 20} {
		for size := 1; size < 2*len(value); size += 3 {
			var log strings.Builder
			var secrets secret.Resolver
			secrets.Conceal(value)
			out := &output{log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})), secrets: &secrets}
			for text := strings.Repeat(".", pad) + value + value; text != ""; text = text[min(size, len(text)):] {
				_, _ = out.Write([]byte(text[:min(size, len(text))]))
			}
			if out.finish(); strings.Contains(log.String(), "horse") || !strings.Contains(log.String(), "[hidden]") {
				t.Fatalf("pad %d, writes of %d: %s", pad, size, strings.ReplaceAll(log.String(), ".", ""))
			}
		}
	}
}
