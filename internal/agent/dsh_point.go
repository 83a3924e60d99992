package agent

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// point gives DSH one more --patch, in which url, a value of that entry, has become base.
func (s *dshSettings) point(entry string, url dshValue, base, scratch string) (Override, error) {
	if s.profile == "" || s.launch.Args[0] == "plugin" { // it calls no model, and takes no --patch
		return Override{Args: s.launch.Args}, nil
	}
	if s.saved.at(entry).node != nil {
		if err := s.checkKeepsSaved(); err != nil {
			return Override{}, err
		}
	}
	original := url.text()
	url.node.SetString(base)
	var o Override
	patch := map[string]any{"id": entry, "config": s.configs[entry].node}
	if url.source == s.saved.source { // no patch outranks that file, so DSH gets a copy of it
		path, text, err := writeYAML(scratch, "settings"+filepath.Ext(url.source), s.saved.node)
		if err != nil {
			return Override{}, err
		}
		patch = map[string]any{"id": "settings", "config": map[string]string{"path": path}}
		o.Finish = func() error { return s.keepChanges(path, text, base, original) }
	}
	path, _, err := writeYAML(scratch, "patch.yml", []any{patch})
	o.Args = spliced(s.launch.Args, s.flagsEnd, s.flagsEnd, "--patch", path)
	return o, err
}

// checkKeepsSaved refuses a DSH that will move settings.yaml into its profile: it drops what a --patch overrides.
func (s *dshSettings) checkKeepsSaved() error {
	command := slices.Concat(s.launch.Program, []string{"--profile", s.profile, "--dump-default-config"})
	plugins, err := exec.Command(command[0], command[1:]...).Output()
	if err != nil {
		return fmt.Errorf("it did not tell whether it still reads %s: --dump-default-config: %w", s.saved.source, err)
	}
	if !bytes.Contains(plugins, []byte("dsh-settings-file")) {
		return fmt.Errorf("this release has yet to move %s into its profile; start it once by itself", s.saved.source)
	}
	return nil
}

// keepChanges carries what the user saved during the run over from the copy, with their own URL put back.
func (s *dshSettings) keepChanges(copied string, given []byte, ours, theirs string) error {
	text, err := os.ReadFile(copied)
	if err != nil || bytes.Equal(text, given) {
		return err
	}
	text = bytes.ReplaceAll(text, []byte(ours), []byte(theirs))
	target, err := filepath.EvalSymlinks(s.saved.source)
	if err != nil {
		target = s.saved.source
	}
	file, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".saved-*")
	if err != nil {
		return fmt.Errorf("the settings saved during this run are only in %s: %w", copied, err)
	}
	if _, err := file.Write(text); errors.Join(err, file.Close()) != nil {
		return fmt.Errorf("the settings saved during this run are only in %s: %s cannot be written", copied, file.Name())
	}
	if now, _ := readText(target); !bytes.Equal(now, s.savedText) {
		return fmt.Errorf("%s changed during this run, so the settings saved in the run are in %s", target, file.Name())
	}
	return os.Rename(file.Name(), target)
}
