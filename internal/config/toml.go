package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"
)

// parseTOML gives a TOML file the tree that the same settings have in YAML.
func parseTOML(text []byte) (*yaml.Node, error) {
	var table map[string]any
	if err := toml.Unmarshal(quoteFloats(text), &table); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	var root yaml.Node
	return &root, root.Encode(table)
}

// quoteFloats turns each float into a string, since 200.000 cannot be told from 200 once it is decoded.
func quoteFloats(text []byte) []byte {
	var parser unstable.Parser
	var quoted []byte
	var copied uint32
	var visit func(*unstable.Node)
	visit = func(node *unstable.Node) {
		if node.Kind == unstable.Float {
			at := parser.Range(node.Data)
			quoted = fmt.Appendf(quoted, "%s'%s'", text[copied:at.Offset], node.Data)
			copied = at.Offset + at.Length
		}
		for children := node.Children(); children.Next(); {
			visit(children.Node())
		}
	}
	for parser.Reset(text); parser.NextExpression(); {
		visit(parser.Expression())
	}
	return slices.Concat(quoted, text[copied:])
}
