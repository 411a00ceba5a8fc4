package console

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryTextIsTranslated(t *testing.T) {
	var wanted []string
	sources, err := filepath.Glob("*.go")
	check(t, err)
	pages, err := filepath.Glob("templates/*.html")
	check(t, err)
	shared, err := filepath.Glob("templates/shared/*.html")
	check(t, err)
	call := regexp.MustCompile(`(?:[{(]t |\.T\()"([^"]+)"`)
	verbs := regexp.MustCompile(`\{(?:operator|admin), "([^"]*)", "([^"]*)", "([^"]*)"`)
	for _, name := range slices.Concat(sources, pages, shared) {
		text, err := os.ReadFile(name)
		check(t, err)
		for _, m := range append(call.FindAllStringSubmatch(string(text), -1), verbs.FindAllStringSubmatch(string(text), -1)...) {
			wanted = append(wanted, m[1:]...)
		}
	}
	wanted = slices.AppendSeq(wanted, maps.Values(everyUnit))
	for _, f := range append(compared, fields...) {
		wanted = append(wanted, f.Label, f.Group, f.Hint)
		for _, c := range f.Choices {
			wanted = append(wanted, c.Meaning)
		}
	}
	texts := chooseLanguage("zh", "").catalogue().texts
	for _, text := range wanted {
		if text != "" && texts[text] == "" {
			t.Errorf("zh.tsv lacks %q", text)
		}
	}
	var seen []string
	for line := range strings.Lines(chinese) {
		english, other, _ := strings.Cut(line, "\t")
		if slices.Contains(seen, english) || strings.Count(english, "%") != strings.Count(other, "%") {
			t.Errorf("%q is repeated, or its translation takes other values", english)
		}
		seen = append(seen, english)
	}
}

func TestChooseLanguage(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "en"}, {"", "zh-CN,zh;q=0.9,en;q=0.8", "zh-CN"}, {"", "en-GB,zh;q=0.5", "en"}, {"", "zh-HK", "zh-CN"},
		{"", "fr", "en"}, {"en", "zh-CN", "en"}, {"zh-CN", "en", "zh-CN"}, {"?", "zh", "zh-CN"},
	} {
		if got := chooseLanguage(c[0], c[1]).Lang; got != c[2] {
			t.Errorf("chosen %q and accepted %q gave %s", c[0], c[1], got)
		}
	}
}
