package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A layer is one source of an agent's settings.
type layer struct {
	source string
	values map[string]any
}

// layers are the sources of an agent's settings, the strongest first.
type layers []layer

// A decoder parses a file of settings. Its errors must not quote the file, which may hold a key.
type decoder func(text []byte, into any) error

// readLayers reads those of the files that exist.
func readLayers(decode decoder, paths ...string) (layers, error) {
	var found layers
	for _, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		l, err := decodeLayer(decode, path, text)
		if err != nil {
			return nil, err
		}
		found = append(found, l)
	}
	return found, nil
}

func decodeLayer(decode decoder, source string, text []byte) (layer, error) {
	l := layer{source, map[string]any{}}
	if strings.TrimSpace(string(text)) == "" {
		return l, nil
	}
	if err := decode(text, &l.values); err != nil {
		return l, fmt.Errorf("%s cannot be parsed: %w", source, err)
	}
	return l, nil
}

// readText returns a file without its byte order mark, or nothing if it does not exist.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// writeScratch saves a file that only this user may read, since it can hold a key.
func writeScratch(scratch, name string, text []byte) (string, error) {
	path := filepath.Join(scratch, name)
	return path, os.WriteFile(path, text, 0o600)
}

// text returns the strongest value at a path, and its source. Both are empty if no layer has one.
func (ls layers) text(path ...string) (value, source string) {
	for _, l := range ls {
		if found := l.at(path...); found != nil {
			return strings.TrimSpace(cast.ToString(found)), l.source
		}
	}
	return "", ""
}

func (l layer) at(path ...string) any {
	var value any = l.values
	for _, key := range path {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// table returns the table at a path, or nil.
func (l layer) table(path ...string) map[string]any {
	table, _ := l.at(path...).(map[string]any)
	return table
}

// with sets the value at a path in a table, which may be nil, and returns the table.
func with(table map[string]any, value any, path ...string) map[string]any {
	if table == nil {
		table = map[string]any{}
	}
	if len(path) > 1 {
		inner, _ := table[path[0]].(map[string]any)
		value = with(inner, value, path[1:]...)
	}
	table[path[0]] = value
	return table
}

// within joins each name to each folder.
func within(dirs []string, names ...string) []string {
	var paths []string
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
