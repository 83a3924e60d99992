package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cast"
	"github.com/spf13/viper"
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

func parseFile(path string) (*viper.Viper, error) {
	raw, err := readFile(path)
	if err != nil {
		return nil, err
	}
	v := viper.New()
	v.SetConfigType("yaml") // which reads JSON too
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		v.SetConfigType("toml")
	}
	err = v.ReadConfig(transform.NewReader(bytes.NewReader(raw), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, describeSyntax(errors.Unwrap(err)) // viper's wrapper says nothing
	}
	return v, nil
}

// notMapping matches YAML's complaint about a file that is one bare value. It quotes the value, which may be a key.
var notMapping = regexp.MustCompile(`cannot unmarshal .*`)

func describeSyntax(err error) error {
	var toml interface{ Position() (line, column int) }
	if errors.As(err, &toml) {
		line, _ := toml.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return errors.New(notMapping.ReplaceAllString(err.Error(), `expected "key: value"`))
}

// fromFile lists what the file sets. Unknown keys are listed too, to be refused with the other faults.
func fromFile(path string) ([]Setting, error) {
	if path == "" {
		return nil, nil
	}
	source := "file " + path
	v, err := parseFile(path)
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", source, err)
	}
	var settings []Setting
	var faults []error
	for _, name := range slices.Sorted(slices.Values(v.AllKeys())) {
		value := v.Get(name)
		if value == nil && isSection(name) {
			continue // a heading whose keys are all commented out
		}
		text, err := asText(value)
		if err != nil {
			faults = append(faults, fault(name, source, err))
			continue
		}
		settings = append(settings, Setting{Key: name, Value: text, Source: source})
	}
	return settings, errors.Join(faults...)
}

func isSection(name string) bool {
	_, ok := findKey(func(k key) bool { return strings.HasPrefix(k.name, name+".") })
	return ok
}

// asText spells a file's value as a variable would, so that one parser serves both.
func asText(value any) (string, error) {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = cast.ToStringE(item); err != nil {
			return "", errors.New("must be a plain value or a list of them")
		}
	}
	return strings.Join(texts, ","), nil
}
