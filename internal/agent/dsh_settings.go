package agent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const dshPatchFile = "cordis.patch.yml"

// A dshValue is part of a file of DSH's. It stays a node, so that a copy keeps tags and comments.
type dshValue struct {
	node   *yaml.Node // nil if it is not set
	source string
}

// dshSettings are DSH's sources.
type dshSettings struct {
	launch  Launch
	profile string
	// flagsEnd is where DSH's own flags end and those of the profile's app begin.
	flagsEnd int
	// configs has the config of each entry. A patch replaces that of a weaker one whole.
	configs map[string]dshValue
	// saved is settings.yaml, by entry, which beats all patches. savedText is the same file as it was read.
	saved     dshValue
	savedText []byte
}

func readDSHSettings(l Launch) (*dshSettings, error) {
	s := &dshSettings{launch: l, configs: map[string]dshValue{}}
	overlays := s.readFlags()
	folder := dshFolder(l)
	for _, file := range append(within([]string{filepath.Join(folder, "profiles", s.profile), folder}, dshPatchFile), overlays...) {
		patches, _, err := readYAML(file)
		if err != nil {
			return nil, err
		}
		s.apply(patches)
	}
	var err error
	s.saved, s.savedText, err = readYAML(l.abs(cmp.Or(s.find("settings", "path").text(), filepath.Join(folder, "settings.yaml"))))
	return s, err
}

// readFlags notes the profile, and returns the files of --patch.
func (s *dshSettings) readFlags() (overlays []string) {
	args := s.launch.Args
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		s.profile, s.flagsEnd = args[0], 1
	}
	for _, flag := range options(args, "--profile", "--patch", "--from-default-profile") {
		if flag.start != s.flagsEnd {
			break
		}
		s.flagsEnd = flag.end
	}
	s.profile = cmp.Or(lastOption(args[:s.flagsEnd], "--profile").value, s.profile)
	for _, patch := range options(args[:s.flagsEnd], "--patch") {
		overlays = append(overlays, s.launch.abs(patch.value))
	}
	return overlays
}

func (s *dshSettings) apply(patches dshValue) {
	if patches.node == nil || patches.node.Kind != yaml.SequenceNode {
		return
	}
	for _, node := range patches.node.Content {
		patch := dshValue{node, patches.source}
		s.apply(patch.at("insert"))
		if config := patch.at("config"); config.node != nil {
			s.configs[patch.at("id").text()] = config
		}
	}
}

// find returns the strongest value at a path that begins with an entry's id.
func (s *dshSettings) find(path ...string) dshValue {
	if saved := s.saved.at(path...); saved.node != nil {
		return saved
	}
	return s.configs[path[0]].at(path[1:]...)
}

func (v dshValue) at(path ...string) dshValue {
	if len(path) == 0 {
		return v
	}
	if v.node != nil && v.node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(v.node.Content, 2) {
			if pair[0].Value == path[0] && pair[1].Tag != "!!null" {
				return dshValue{pair[1], v.source}.at(path[1:]...)
			}
		}
	}
	return dshValue{}
}

func (v dshValue) text() string {
	if v.node == nil {
		return ""
	}
	return strings.TrimSpace(v.node.Value)
}

func readYAML(path string) (dshValue, []byte, error) {
	text, err := readText(path)
	if err != nil {
		return dshValue{}, nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return dshValue{}, nil, fmt.Errorf("%s cannot be parsed: %w", path, err)
	}
	if len(document.Content) == 0 {
		return dshValue{source: path}, text, nil
	}
	// Decoding refuses aliases that go round in a circle or multiply. Its error may quote a value.
	if document.Decode(new(any)) != nil {
		return dshValue{}, nil, errors.New(path + " cannot be parsed: it repeats a key or misuses an alias or tag")
	}
	root := withoutAliases(document.Content[0])
	root.HeadComment, root.FootComment = cmp.Or(root.HeadComment, document.HeadComment), cmp.Or(root.FootComment, document.FootComment)
	return dshValue{root, path}, text, nil
}

// withoutAliases returns a copy of which each part stands by itself, and can be changed by itself.
func withoutAliases(node *yaml.Node) *yaml.Node {
	clone := *cmp.Or(node.Alias, node)
	clone.Anchor, clone.Content = "", slices.Clone(clone.Content)
	for i, child := range clone.Content {
		clone.Content[i] = withoutAliases(child)
	}
	return &clone
}

func writeYAML(scratch, name string, value any) (path string, text []byte, err error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(value), encoder.Close()); err != nil {
		return "", nil, err
	}
	path, err = writeScratch(scratch, name, out.Bytes())
	return path, out.Bytes(), err
}
