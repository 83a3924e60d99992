package session

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite" // the driver

	"loopproxy/internal/detect"
)

// DatabaseMagic is how an SQLite file begins.
const DatabaseMagic = "SQLite format 3\x00"

// A Database is opencode's store of sessions. Its other tables hold keys, and are never read.
type Database struct{ db *sql.DB }

// OpenDatabase opens a file for reading, also while opencode is writing to it.
func OpenDatabase(path string) (*Database, error) {
	path, err := filepath.EvalSymlinks(path) // the log lies beside the file itself
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	query := "mode=ro&_pragma=busy_timeout(5000)"
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		query += "&immutable=1" // or a reader would create the log, and leave it behind
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	db, err := sql.Open("sqlite", uri.String())
	return &Database{db}, err
}

// Close closes the file.
func (d *Database) Close() error { return d.db.Close() }

// Sessions lists the sessions, oldest first. If there are some that Read cannot read, unknown names their format.
func (d *Database) Sessions(ctx context.Context) (ids []string, unknown string, err error) {
	tables, err := d.column(ctx, `SELECT name FROM sqlite_master WHERE name IN ('message', 'part', 'session_message') ORDER BY name`)
	if err != nil {
		return nil, "", err
	}
	if len(tables) < 2 || tables[1] != "part" {
		return nil, "an SQLite database without opencode's tables", nil
	}
	if len(tables) == 3 {
		moved, err := d.column(ctx, `SELECT session_id FROM session_message
			WHERE type = 'assistant' AND session_id NOT IN (SELECT session_id FROM message) LIMIT 1`)
		if err != nil || len(moved) > 0 {
			unknown = "opencode's table session_message"
		}
	}
	ids, err = d.column(ctx, `SELECT session_id FROM message GROUP BY session_id ORDER BY min(time_created), session_id DESC`)
	return ids, unknown, err
}

func (d *Database) column(ctx context.Context, query string) (values []string, err error) {
	rows, err := d.db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		values = append(values, "")
		if err := rows.Scan(&values[len(values)-1]); err != nil {
			return nil, err
		}
	}
	return values, rows.Err()
}

// Read reads one session.
func (d *Database) Read(ctx context.Context, id string, out Sink) error {
	rows, err := d.db.QueryContext(ctx, `SELECT m.id, m.data, coalesce(p.data, '') FROM message m LEFT JOIN part p ON p.message_id = m.id
		WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id`, id)
	if err != nil {
		return err
	}
	defer rows.Close()
	r := opencodeSession{recorder: recorder{out: out}}
	defer r.flush()
	for rows.Next() {
		var messageID, message, part string
		if err := rows.Scan(&messageID, &message, &part); err != nil {
			return err
		}
		if !gjson.Valid(message) || part != "" && !gjson.Valid(part) {
			out.Unknown("opencode's messages that are not JSON")
			continue
		}
		r.read(messageID, gjson.Parse(message), gjson.Parse(part))
	}
	return rows.Err()
}

type opencodeSession struct{ recorder }

func (r *opencodeSession) read(id string, message, part gjson.Result) {
	switch role := message.Get("role"); role.Str {
	case "user":
		if part.Get("type").Str == "text" && !part.Get("synthetic").Bool() {
			r.message(part.Get("text").Str)
		}
	case "assistant":
		if r.step == nil || r.step.Label != id {
			usage := message.Get("tokens")
			r.begin(&Step{
				Label: id, Key: message.Get("time").Raw, // a fork gives each message a new id
				Tokens:   Tokens{sum(usage, "input", "cache.read", "cache.write"), sum(usage, "output", "reasoning")},
				Finished: message.Get("finish").Str == "stop" && !message.Get("error").IsObject(),
			})
		}
		r.part(part)
	default:
		r.out.Unknown("opencode's messages with the role " + cmp.Or(role.Raw, "left out"))
	}
}

func (r *opencodeSession) part(part gjson.Result) {
	switch part.Get("type").Str {
	case "reasoning":
		r.step.add(detect.Reasoning, 0, part.Get("text").Str)
	case "text":
		r.step.add(detect.Text, 0, part.Get("text").Str)
	case "tool":
		id, state := part.Get("callID").Str, part.Get("state")
		r.step.call(0, Call{id, part.Get("tool").Str, state.Get("input").Raw})
		// A picture comes as an attachment, beside words that never change.
		r.result(id, state.Get(`[{"text":output},{"text":error},{"files":attachments.#.url}]`))
	case "", "step-start", "step-finish", "snapshot", "patch", "retry":
	default:
		r.strangeBlock(Opencode, part)
	}
}
