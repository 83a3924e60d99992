package config

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// printedLine matches a line of the first release's `loopproxy config`, where an unset fuse is a comment.
var printedLine = regexp.MustCompile(`(?m)^(  )?(?:# )?(\w+):(?: (".*"|.+?))?(?:  +# .*)?\r?$`)

// Beside each file is what the first release printed for it, which is a config file too.
func TestLoad_FilesOfTheFirstReleaseKeepTheirMeaning(t *testing.T) {
	const keysThen = 43
	records, _ := filepath.Glob("testdata/released/*.printed")
	if len(records) == 0 {
		t.Fatal("no files")
	}
	for _, record := range records {
		want, section := map[string]string{}, ""
		for _, line := range printedLine.FindAllStringSubmatch(snapshot(record).content, -1) {
			switch indent, name, value := line[1], line[2], line[3]; {
			case value == "":
				section = name + "."
			case indent == "":
				want[name] = value
			default:
				want[section+name] = value
			}
		}
		if len(want) != keysThen {
			t.Fatalf("%s has %d keys", record, len(want))
		}
		for _, file := range []string{record, strings.TrimSuffix(record, ".printed")} {
			got := mustLoad(t, Sources{File: file}).Spelled()
			for name, value := range want {
				if got[name] != value {
					t.Errorf("%s: %s is %s, but was %s", file, name, got[name], value)
				}
			}
		}
	}
}
