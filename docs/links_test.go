// Package docs_test checks that the links between the repository's Markdown files lead somewhere.
package docs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("``.+?``|`[^`\n]+`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose is a page without its code blocks, in which # and ]( mean something else.
func prose(files fs.FS, page string) (string, error) {
	text, err := fs.ReadFile(files, page)
	return codeBlock.ReplaceAllString(string(text), ""), err
}

// anchors names a page's headings as GitHub does.
func anchors(text string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(link.ReplaceAllString(match[1], ""))
		name = strings.ReplaceAll(notInAnchor.ReplaceAllString(name, ""), " ", "-")
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprint(name, "-", seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// follow fails if a relative link on the page names no file, or no heading of a Markdown file.
func follow(files fs.FS, page, target string) error {
	address, err := url.Parse(target)
	if err != nil || address.IsAbs() {
		return err
	}
	if address.Path != "" {
		page = path.Join(path.Dir(page), address.Path)
	}
	if _, err := fs.Stat(files, page); err != nil || address.Fragment == "" || path.Ext(page) != ".md" {
		return err
	}
	text, err := prose(files, page)
	if err == nil && !slices.Contains(anchors(text), address.Fragment) {
		return errors.New("no such heading")
	}
	return err
}

// brokenLinks gives the reason for each link that leads nowhere, by "page: target".
func brokenLinks(t *testing.T, files fs.FS) map[string]error {
	t.Helper()
	broken := map[string]error{}
	err := fs.WalkDir(files, ".", func(page string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (name == ".git" || name == ".millrace" || name == "node_modules" || name == "dist") {
			return fs.SkipDir
		}
		if path.Ext(page) != ".md" {
			return nil
		}
		text, err := prose(files, page)
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			target := match[1] + match[2]
			if err := follow(files, page, target); err != nil {
				broken[page+": "+target] = err
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for place, err := range brokenLinks(t, os.DirFS("..")) {
		t.Errorf("%s: %v", place, err)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	broken := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs) [b](docs/a.md#the-run_date-key) [c](docs/a.md#twice-1) [d](https://example.org/x) `[e](code)`\n" +
			`[f](gone.md) [g](docs/a.md#comment) <img src="gone.png">`)},
		"docs/a.md": {Data: []byte("# The `run_date` key\n## Twice\n## Twice\n```sh\n# comment\n```\n[h](../README.md) [i](#twice) [j](#twice-2)")},
	})
	want := []string{"README.md: gone.md", "README.md: docs/a.md#comment", "README.md: gone.png", "docs/a.md: #twice-2"}
	if len(broken) != len(want) || slices.ContainsFunc(want, func(place string) bool { return broken[place] == nil }) {
		t.Errorf("found %v, want %q", broken, want)
	}
}
