package console

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	textlang "golang.org/x/text/language"
)

// chinese has an English text and its translation on each line, parted by a tab.
// An English text that starts with ~ is one of the scheduler's own, with %s for its variable parts.
//
//go:embed zh.tsv
var chinese string

// language translates the console's texts, which are written in English.
type language struct {
	Lang      string
	catalogue func() catalogue
}

type catalogue struct {
	texts   map[string]string
	reasons []reasonPattern
}

type reasonPattern struct {
	english *regexp.Regexp
	format  string
}

var (
	languages = []*language{newLanguage("en", ""), newLanguage("zh-CN", chinese)}
	// Traditional Chinese is listed so that its readers are not given English.
	matcher = textlang.NewMatcher([]textlang.Tag{textlang.English, textlang.SimplifiedChinese, textlang.TraditionalChinese})
)

func chooseLanguage(chosen, accepted string) *language {
	_, i := textlang.MatchStrings(matcher, chosen, accepted)
	return languages[min(i, 1)]
}

func newLanguage(tag, lines string) *language {
	return &language{tag, sync.OnceValue(func() catalogue {
		c := catalogue{texts: map[string]string{}}
		for line := range strings.Lines(lines) {
			english, other, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
			if reason, ok := strings.CutPrefix(english, "~"); ok {
				pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(reason), "%s", "(.+)") + "$"
				c.reasons = append(c.reasons, reasonPattern{regexp.MustCompile(pattern), other})
			} else {
				c.texts[english] = other
			}
		}
		return c
	})}
}

// T translates a text, and formats args with it.
func (l *language) T(text string, args ...any) string {
	if other, ok := l.catalogue().texts[text]; ok {
		text = other
	}
	if len(args) == 0 {
		return text
	}
	return fmt.Sprintf(text, args...)
}

// Reason translates one of the scheduler's own explanations, and returns any other text as it is.
func (l *language) Reason(text string) string {
	for _, r := range l.catalogue().reasons {
		if parts := r.english.FindStringSubmatch(text); parts != nil {
			var args []any
			for _, part := range parts[1:] {
				args = append(args, part)
			}
			return fmt.Sprintf(r.format, args...)
		}
	}
	return text
}
