package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = mebibyte

// readFile returns the bytes of a config file. A pipe is refused because a reload would find it empty.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, errors.New("must be a regular file of at most 1MiB")
	}
	return os.ReadFile(path)
}

// fromFile reads the config file, if one is named. The state is what was parsed.
func fromFile(path string) (document, fileState, error) {
	if path == "" {
		return document{}, fileState{}, nil
	}
	source := "file " + path
	raw, err := readFile(path)
	state := fileState{string(raw), err == nil}
	var root *yaml.Node
	if err == nil {
		root, err = parseFile(path, raw)
	}
	if err != nil {
		return document{}, state, fmt.Errorf("config %s: %w", source, err)
	}
	doc, err := decode(root, source)
	return doc, state, err
}

// parseFile returns the file's tree, in which each value is still as it was written, or nil if it has none.
func parseFile(path string, raw []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		return parseTOML(text)
	}
	return parseYAML(text) // which reads JSON too
}

// parseYAML reads to the end of the file. The library stops after one document, and a line that is indented
// less than the first one ends that document.
func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil && root != nil:
			return nil, fmt.Errorf("%w; the settings that begin at line %d end early: check the indentation there", err, root.Line)
		case err != nil:
			return nil, explainYAML(err, text)
		case isNull(doc.Content[0]):
			continue
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins; remove the --- above it", doc.Content[0].Line)
		}
		if root = doc.Content[0]; root.Kind != yaml.MappingNode {
			return nil, fmt.Errorf(`line %d: expected "key: value"`, root.Line)
		}
		// This refuses a repeated key, and aliases that nest without end.
		if err := root.Decode(new(any)); err != nil {
			return nil, err
		}
	}
}

// pastedSlips are what an editor or a web page puts in a file, for which the library's words are no help.
var pastedSlips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "has a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "has a comment that does not begin with #"},
	{regexp.MustCompile(`(?m)^[^#\n]*[\x{a0}\x{3000}]`), "has a non-breaking or full-width space; type a plain one"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[\w-]`), "is indented with a tab; use spaces"},
}

func explainYAML(err error, text []byte) error {
	for _, slip := range pastedSlips {
		if at := slip.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("%w; line %d %s", err, 1+bytes.Count(text[:at[0]], []byte("\n")), slip.advice)
		}
	}
	if message := err.Error(); strings.Contains(message, "anchor") || strings.Contains(message, "alphabetic or numeric") {
		return fmt.Errorf("%w; a value that begins with * needs quotes", err)
	}
	return err
}
