package check

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var (
	relativeLink = regexp.MustCompile(`\]\(([^)#:\s]+)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksInPackagedDocsLeadToPackagedFiles(t *testing.T) {
	var release struct {
		Archives []struct{ Files []any }
		Nfpms    []struct{ Contents []struct{ Src, Dst string } }
	}
	succeed(t, yaml.Unmarshal(read(t, "../.goreleaser.yaml"), &release))
	packages := map[string][]string{}
	for _, file := range release.Archives[0].Files {
		if pattern, inPlace := file.(string); inPlace {
			packages["archive"] = append(packages["archive"], filesUnder(t, pattern)...)
		}
	}
	for _, file := range release.Nfpms[0].Contents {
		if place := strings.TrimPrefix(file.Dst, "/usr/share/doc/loopproxy/"); place == file.Src || place == "" {
			packages["deb"] = append(packages["deb"], filesUnder(t, file.Src)...)
		}
	}

	for _, name := range []string{"archive", "deb"} {
		files := packages[name]
		if !slices.Contains(files, "docs/deployment.md") {
			t.Fatalf("the %s has no manual", name)
		}
		for _, page := range files {
			if path.Ext(page) != ".md" {
				continue
			}
			for _, link := range relativeLink.FindAllStringSubmatch(string(read(t, "../"+page)), -1) {
				target := path.Join(path.Dir(page), link[1])
				if !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file+"/", target+"/") }) {
					t.Errorf("%s links to %s, which the %s lacks", page, target, name)
				} else if link[2] != "" && !slices.Contains(anchors(t, target), link[2]) {
					t.Errorf("%s links to #%s, which %s lacks", page, link[2], target)
				}
			}
		}
	}
}

// anchors lists those that GitHub makes of a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	t.Helper()
	for _, title := range heading.FindAllStringSubmatch(string(read(t, "../"+page)), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return all
}

// filesUnder lists the repository's files that match a pattern, or are in a folder that does.
func filesUnder(t *testing.T, pattern string) (files []string) {
	t.Helper()
	repository := os.DirFS("../..")
	roots, err := fs.Glob(repository, pattern)
	succeed(t, err)
	for _, root := range roots {
		succeed(t, fs.WalkDir(repository, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, name)
			}
			return err
		}))
	}
	return files
}
