package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"loopproxy/internal/scan/session"
	"loopproxy/internal/terminal"
)

// RunAgents scans the sessions that the agents keep for a user.
func RunAgents(ctx context.Context, home string, getenv func(string) string, opts Options) (Totals, error) {
	opts.Format, opts.BySession = FormatAuto, true
	s := newScanner(opts)
	var sources []source
	var absent []string
	for _, agent := range session.Agents {
		folder := agent.Folder(home, getenv)
		files := dropMigrated(agent.Files(folder, func(path string, err error) {
			s.file = path
			s.fault(0, err)
		}))
		for _, file := range files {
			sources = append(sources, source{file, agent})
		}
		if len(files) > 0 {
			continue
		}
		if s.file = agent.Retired(folder); s.file != "" {
			s.unknownFormat(agent.Name + "'s sessions as an earlier release kept them")
		} else {
			absent = append(absent, terminal.Harmless(fmt.Sprintf("%s has no sessions in %s", agent.Name, folder)))
		}
	}
	if len(absent) == len(session.Agents) {
		return s.totals, errors.New("nothing to scan; name a file or a folder\n" + strings.Join(absent, "\n"))
	}
	return s.run(ctx, sources, absent)
}

func (s *scanner) readDatabase(ctx context.Context) error {
	if s.file == Stdin {
		return errors.New("a database cannot be read from standard input; name its file")
	}
	db, err := session.OpenDatabase(s.file)
	if err != nil {
		return err
	}
	defer db.Close()
	ids, unknown, err := db.Sessions(ctx)
	if unknown != "" {
		s.unknownFormat(unknown)
	}
	for _, id := range ids {
		a := s.newAudit(session.Opencode, id)
		err := db.Read(ctx, id, a)
		if a.close(err == nil); err != nil {
			s.fault(0, fmt.Errorf("session %s: %w", id, err))
		}
		s.progress.tick()
	}
	return err
}
