package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

var (
	// link matches a Markdown link or image that has no scheme, and captures its path and its anchor.
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// mention matches a page of the manual as a message, a comment or a config names it.
	mention = regexp.MustCompile(`\b(docs/[\w/-]+\.md)(?:#([\w-]+))?`)
)

func TestLinksOfTheManualResolve(t *testing.T) {
	t.Parallel()
	pages := manualPages(t)
	for _, page := range pages {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			checkTarget(t, page, target, found[2])
		}
	}
	readme := readText(t, "../../README.md")
	for _, page := range pages {
		if name := strings.TrimPrefix(page, "../../"); name != "README.md" && !strings.Contains(readme, "]("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestPagesThatTheSourceNamesExist(t *testing.T) {
	t.Parallel()
	paths, err := dialecttest.DependOnSource("../..")
	if err != nil {
		t.Fatal(err)
	}
	mentions := 0
	for _, path := range append(paths, "../../reconcile.example.yaml") {
		for _, found := range mention.FindAllStringSubmatch(readText(t, path), -1) {
			mentions++
			checkTarget(t, path, "../../"+found[1], found[2])
		}
	}
	if mentions == 0 {
		t.Error("found no mention of the manual")
	}
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string { return fence.ReplaceAllString(readText(t, page), "") }

// checkTarget fails unless a file exists, and has a heading for the anchor if there is one.
func checkTarget(t *testing.T, from, target, anchor string) {
	t.Helper()
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s: %v", from, err)
		return
	}
	isAnchor := func(found []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, target), -1), isAnchor) {
		t.Errorf("%s: %s has no heading for #%s", from, target, anchor)
	}
}
