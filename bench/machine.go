package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// procField returns a value from one of Linux's /proc files, or nothing elsewhere.
func procField(file, name string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if m := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*?)( kB)?$`).FindSubmatch(text); m != nil {
		return string(m[1])
	}
	return ""
}

func machine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if model := procField("cpuinfo", "model name"); model != "" {
		text += " of " + model
	}
	if kB, err := strconv.ParseFloat(procField("meminfo", "MemTotal"), 64); err == nil {
		text += fmt.Sprintf(", %.0f GiB", kB/(1<<20))
	}
	return text
}

func versions() []string {
	commit, _ := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output() // there may be no repository
	list := []string{strings.TrimSpace("Belfry " + string(commit)), runtime.Version()}
	names := map[string]string{
		"github.com/riverqueue/river":   "River",
		"github.com/go-co-op/gocron/v2": "gocron",
		"github.com/robfig/cron/v3":     "robfig/cron",
		"modernc.org/sqlite":            "modernc.org/sqlite",
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if name := names[dep.Path]; name != "" {
				list = append(list, name+" "+dep.Version)
			}
		}
	}
	return list
}
