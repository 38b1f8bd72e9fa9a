package main

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinksResolveAndEveryPageHasOne(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	prose := func(page string) string { return codeBlock.ReplaceAllString(read(t, page), "") }
	fromREADME := []string{"README.md"}
	for _, page := range pages() {
		for _, m := range link.FindAllStringSubmatch(prose(page), -1) {
			target := page
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			if page == "README.md" {
				fromREADME = append(fromREADME, target)
			}
			if _, err := fs.Stat(checkout, target); !assert.NoError(t, err, page) || m[2] == "" {
				continue
			}
			var anchors []string
			for _, h := range heading.FindAllStringSubmatch(prose(target), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, m[2], "%s links to %s", page, target)
		}
	}
	assert.Subset(t, fromREADME, pages())
}
