package belfry_test

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced     = regexp.MustCompile("(?ms)^ *```(\\w*)[^\n]*\n(.*?)^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading    = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
	indent     = regexp.MustCompile(`(?m)^[ \t]+`)
)

// repository returns the text of each file with the given extension, by path.
func repository(t *testing.T, ext string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.Name() == ".git":
			return fs.SkipDir
		case filepath.Ext(path) == ext && !d.IsDir():
			var text []byte
			text, err = os.ReadFile(path)
			files[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), ext, err)
	}
	return files
}

func TestGoCodeInDocsIsAnExcerpt(t *testing.T) {
	var sources []string
	for _, text := range repository(t, ".go") {
		sources = append(sources, "\n"+indent.ReplaceAllString(text, ""))
	}
	for path, text := range repository(t, ".md") {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			lines := "\n" + indent.ReplaceAllString(block[2], "")
			if block[1] == "go" && !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, lines) }) {
				t.Errorf("%s: no Go file has these lines, one after another:\n%s", path, block[2])
			}
		}
	}
}

func TestLinksInDocsResolve(t *testing.T) {
	pages := repository(t, ".md")
	for path, text := range pages {
		pages[path] = fenced.ReplaceAllString(text, "")
	}
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(text, ""), -1) {
			u, err := url.Parse(match[1])
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
			if err != nil || u.IsAbs() {
				continue
			}
			target := path
			if u.Path != "" {
				target = filepath.Join(filepath.Dir(path), u.Path)
			}
			if _, err := os.Stat(target); err != nil || !filepath.IsLocal(target) {
				t.Errorf("%s: the link %s leads to no file of the repository", path, match[1])
			} else if page, ok := pages[target]; ok && u.Fragment != "" && !slices.Contains(anchors(page), u.Fragment) {
				t.Errorf("%s: the link %s leads to no heading", path, match[1])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
