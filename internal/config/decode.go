package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A document is what a file sets. Unknown keys are in it too, to be refused with the other faults.
type document struct {
	settings []setting
	routes   [][]setting
}

// An entry is a dotted key in small letters, and what the file has under it.
type entry struct {
	key  string
	node *yaml.Node
}

// A decoder walks the tree of a file, of any format, and drops nothing without a fault.
type decoder struct {
	source string
	faults []error
}

func decode(root *yaml.Node, source string) (document, error) {
	var doc document
	if root == nil {
		return doc, nil
	}
	d := decoder{source: source}
	for _, e := range d.entries(root, "") {
		if e.key == routesKey {
			doc.routes = d.routes(e.node)
		} else {
			doc.settings = d.add(doc.settings, "", e)
		}
	}
	return doc, errors.Join(d.faults...)
}

func (d *decoder) refuse(name, complaint string) {
	d.faults = append(d.faults, fault(name, d.source, errors.New(complaint)))
}

func (d *decoder) routes(list *yaml.Node) [][]setting {
	if isNull(list) {
		return nil
	}
	notRoute := func(item *yaml.Node) bool { return resolve(item).Kind != yaml.MappingNode }
	if list.Kind != yaml.SequenceNode || slices.ContainsFunc(list.Content, notRoute) {
		d.refuse(routesKey, `must be a list, each item of which begins like "- models: [qwen*]", or with [[routes]] in TOML`)
		return nil
	}
	if len(list.Content) > maxRoutes {
		d.refuse(routesKey, fmt.Sprintf("may have at most %d items", maxRoutes))
		return nil
	}
	routes := make([][]setting, len(list.Content))
	for i, item := range list.Content {
		for _, e := range d.entries(item, routePrefix(i)) {
			routes[i] = d.add(routes[i], routePrefix(i), e)
		}
	}
	return routes
}

// entries lists the keys of a mapping, each once. In faults, the prefix goes before each key.
func (d *decoder) entries(mapping *yaml.Node, prefix string) []entry {
	all := d.flatten(mapping, prefix, "")
	slices.SortStableFunc(all, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return slices.CompactFunc(all, func(a, b entry) bool {
		if a.key == b.key && (a.node.Kind != yaml.ScalarNode || b.node.Kind != yaml.ScalarNode || a.node.Value != b.node.Value) {
			d.refuse(prefix+a.key, "is set twice; letter case makes no difference, nor does a dot in place of nesting")
		}
		return a.key == b.key
	})
}

func (d *decoder) flatten(mapping *yaml.Node, prefix, section string) []entry {
	var children map[string]yaml.Node
	if err := mapping.Decode(&children); err != nil || hasNullKey(mapping) {
		d.refuse(prefix+section+"*", fmt.Sprintf("line %d: each key must be a plain word", mapping.Line))
	}
	var entries []entry
	for _, written := range slices.Sorted(maps.Keys(children)) {
		name, node := section+strings.ToLower(written), resolve(new(children[written]))
		switch {
		case keys.hasSection(name) && node.Kind == yaml.MappingNode:
			entries = append(entries, d.flatten(node, prefix, name+".")...)
		case keys.hasSection(name) && isNull(node): // a heading whose keys are all commented out
		default:
			entries = append(entries, entry{name, node})
		}
	}
	return entries
}

func (d *decoder) add(settings []setting, prefix string, e entry) []setting {
	items := []*yaml.Node{e.node}
	if e.node.Kind == yaml.SequenceNode {
		items = e.node.Content
	}
	s := setting{key: e.key, source: d.source}
	if !isKey(e.key) {
		return append(settings, s) // its name is the fault, whatever it holds
	}
	for _, item := range items {
		switch item = resolve(item); {
		case item.Kind != yaml.ScalarNode:
			d.refuse(prefix+e.key, "must be a plain value or a list of them")
			return settings
		case !strings.HasPrefix(item.ShortTag(), "!!"):
			d.refuse(prefix+e.key, "begins with !, which YAML takes for a tag; tags are not supported")
			return settings
		case !isNull(item):
			s.texts = append(s.texts, item.Value)
		}
	}
	return append(settings, s)
}

func isKey(name string) bool {
	_, top := keys.find(name)
	_, route := routeKeys.find(name)
	return top || route
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// hasNullKey finds the one kind of key that the library skips without a word.
func hasNullKey(mapping *yaml.Node) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if isNull(pair[0]) {
			return true
		}
	}
	return false
}
