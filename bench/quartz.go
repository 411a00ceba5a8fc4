package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// quartzWarmUp is how many seconds of work the JIT compiler gets before measuring.
const quartzWarmUp = 8

//go:embed Quartz.java
var quartzSource []byte

// quartzPrefix begins the name of each Quartz contender. The rest is how many
// triggers it acquires at once, as no one number is best for every figure.
const quartzPrefix = "quartz-"

func isQuartz(contender string) bool { return strings.HasPrefix(contender, quartzPrefix) }

// quartzJars lists Debian's files, Quartz first.
func quartzJars() (jars []string) {
	for _, name := range []string{"quartz2", "postgresql", "HikariCP", "c3p0", "slf4j-api", "slf4j-nop"} {
		jars = append(jars, "/usr/share/java/"+name+".jar")
	}
	return jars
}

// quartzVersion fails if Quartz cannot run here.
func quartzVersion() (string, error) {
	java, err := exec.Command("javac", "-version").Output()
	jars := quartzJars()
	for i := 0; i < len(jars) && err == nil; i++ {
		jars[i], err = filepath.EvalSymlinks(jars[i])
	}
	if err != nil {
		return "", errors.New("it needs Debian's default-jdk-headless, libquartz2-java and libpostgresql-jdbc-java")
	}
	_, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(jars[0]), ".jar"), "-")
	return "Quartz " + version + " on Java" + strings.TrimPrefix(strings.TrimSpace(string(java)), "javac"), nil
}

// quartz runs Quartz.java, adds its starts to seen, and returns the first due time.
func (t *trial) quartz(seen *starts, mode string, n int, d time.Duration) time.Time {
	source, classes := filepath.Join(t.Dir, "Quartz.java"), strings.Join(append(quartzJars(), t.Dir), ":")
	check(os.WriteFile(source, quartzSource, 0o600))
	output(exec.Command("javac", "-cp", classes, source))
	u := must(url.Parse(t.DB))
	password, _ := u.User.Password()
	out := bytes.NewReader(output(exec.Command("java", "-Xms1g", "-cp", classes, "Quartz", "jdbc:postgresql://"+u.Host+u.Path+"?sslmode=disable", u.User.Username(), password,
		strings.TrimPrefix(t.Contender, quartzPrefix), mode, fmt.Sprint(n), fmt.Sprint(d.Milliseconds()), fmt.Sprint(t.Slack.Milliseconds()))))
	var first, count int64
	must(fmt.Fscan(out, &first, &count))
	for range count {
		var one start
		must(fmt.Fscan(out, &one.due, &one.late))
		seen.add(one)
	}
	return time.Unix(0, first)
}

// output runs a program that must succeed. One that overran passes that on.
func output(cmd *exec.Cmd) []byte {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() == exitOverran {
			os.Exit(exitOverran)
		}
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args[:min(3, len(cmd.Args))], " "), err, exit.Stderr)
	}
	return must(out, err)
}

func quartzTimers(t *trial, seen *starts, n int, step time.Duration) time.Time {
	first := t.quartz(seen, "timers", n, step)
	expectCount("triggers left", t.database().count("qrtz_triggers"), 0)
	return first
}

func quartzCron(t *trial, seen *starts, n int, span time.Duration) time.Time {
	warm := t.seconds(quartzWarmUp)
	first := t.quartz(seen, "cron", n, warm+span)
	expect(seen.count() > 0, "no run started")
	expectCount("cron triggers", t.database().count("qrtz_cron_triggers"), n)
	return first.Add(warm)
}
