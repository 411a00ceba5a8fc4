package server

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/belfry/belfry/internal/dburl"
)

// announce says what a person needs at start-up. It shows no secret.
func (sv *server) announce(m *memo) {
	addr := sv.listener.Addr().(*net.TCPAddr)
	address := "http://" + addr.String()
	if addr.IP.IsUnspecified() {
		address = fmt.Sprint("http://127.0.0.1:", addr.Port)
	}
	if sv.TLSCert != "" {
		address = strings.Replace(address, "http", "https", 1)
	}
	database := dburl.Redact(sv.DB)
	if abs, err := filepath.Abs(sv.DB); err == nil && isFile(sv.DB) {
		database = abs
	}
	signIn := "with the token in BELFRY_TOKEN"
	if sv.TokenFile != "" {
		signIn = "with the token in " + sv.TokenFile
	}
	facts := [][2]string{{"address", address}, {"database", database}, {"node", sv.Scheduler.Node}, {"zone", sv.s.Zone()}, {"jobs", sv.describeJobs(m)}, {"sign in", signIn}}
	if !addr.IP.IsLoopback() && sv.TLSCert == "" {
		facts = append(facts, [2]string{"network", "open to other machines without TLS; use --tls-cert, or a proxy that has it"})
	}
	if sv.AllowExec {
		facts = append(facts, [2]string{"commands", "whoever may edit jobs can run any command here (--allow-exec)"})
	}
	text, attrs := "Belfry is running. Press Ctrl-C to stop.\n", []any{}
	for _, f := range facts {
		text += fmt.Sprintf("  %-9s %s\n", f[0], f[1])
		attrs = append(attrs, strings.ReplaceAll(f[0], " ", "_"), f[1])
	}
	if sv.Banner == nil {
		sv.log.Info("serving", attrs...)
	} else {
		fmt.Fprint(sv.Banner, text, "Only failures are logged here. The console at that address, and belfry runs, show every run.\n")
	}
}

func (sv *server) describeJobs(m *memo) string {
	switch earlier := m.earlier(); {
	case sv.file != nil && len(sv.file.Tables) > 0:
		return fmt.Sprintf("%d and the rows of %d table(s) from %s, which is reloaded when it changes", len(sv.file.Jobs), len(sv.file.Tables), sv.Jobs)
	case sv.file != nil:
		return fmt.Sprintf("%d from %s, which is reloaded when it changes", len(sv.file.Jobs), sv.Jobs)
	case len(earlier) > 0:
		return fmt.Sprintf("no --jobs this time; those of %s stay as they were, but their commands and secrets need the file", strings.Join(earlier, " and "))
	}
	return "no file; give one with --jobs, or use the console or the API"
}
