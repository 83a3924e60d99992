package config

import (
	"errors"
	"strings"
	"unicode"
)

// A kind is the type of a key. It turns what was written into the value of the key's field, or says what is expected.
// No text at all is the empty value.
type kind interface {
	read(texts []string) (any, error)
}

// A parser is the kind of a key that takes one value.
type parser func(text string) (any, error)

func (parse parser) read(texts []string) (any, error) {
	if len(texts) > 1 {
		return nil, errors.New("takes one value, not a list")
	}
	return parse(strings.TrimSpace(strings.Join(texts, "")))
}

func optional(parse parser) parser {
	return func(text string) (any, error) {
		if text == "" {
			return "", nil
		}
		return parse(text)
	}
}

// A list is the kind of a key that takes any number of items. A separator within a text parts items too.
type list struct {
	item      func(text string) (string, error)
	separates func(rune) bool
}

// listOf is a list of words, which commas or spaces part.
func listOf(item func(string) (string, error)) list {
	return list{item, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }}
}

func (l list) read(texts []string) (any, error) {
	var items []string
	for _, text := range texts {
		for field := range strings.FieldsFuncSeq(strings.TrimSpace(text), l.separates) {
			item, err := l.item(strings.TrimSpace(field))
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}
