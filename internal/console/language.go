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
// An English text that starts with ~ is one of the scheduler's own. Its variable parts are
// %s for any text, %q for a quoted one, and %v for one that is translated in turn.
// The first such line that matches is used.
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
	verbs   []string // of its variable parts
	format  string
}

var (
	variable     = regexp.MustCompile(`%[sqv]`)
	verbPatterns = strings.NewReplacer("%s", "(.+?)", "%v", "(.+?)", "%q", `("(?:[^"\\]|\\.)*")`)
)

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
				pattern := "^" + verbPatterns.Replace(regexp.QuoteMeta(reason)) + "$"
				c.reasons = append(c.reasons, reasonPattern{regexp.MustCompile(pattern), variable.FindAllString(reason, -1), other})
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
			for i, part := range parts[1:] {
				if r.verbs[i] == "%v" {
					part = l.Reason(part)
				}
				args = append(args, part)
			}
			return fmt.Sprintf(r.format, args...)
		}
	}
	return text
}
