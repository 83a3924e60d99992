package scan

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopproxy/internal/scan/session"
)

// Format is a kind of input.
type Format string

// The formats. Agents' logs and captures are JSON Lines.
const (
	FormatAuto  Format = "auto"
	FormatText  Format = "text"
	FormatJSONL Format = "jsonl"
	FormatSSE   Format = "sse"

	formatDatabase Format = "database"
)

// ParseFormat reads the name of a format.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(name))
	if !slices.Contains([]Format{FormatAuto, FormatText, FormatJSONL, FormatSSE}, format) {
		return "", fmt.Errorf("unknown format %q: use one of auto, text, jsonl, sse", name)
	}
	return format, nil
}

const (
	// maxTextBytes bounds a plain text, a line of JSON, and one response in a session log.
	maxTextBytes = session.MaxResponseBytes
	bufferBytes  = 64 << 10
	headBytes    = 4 << 10
)

var (
	// People save anything as .txt, so its content decides.
	formatOfExtension = map[string]Format{
		".jsonl": FormatJSONL, ".ndjson": FormatJSONL, ".sse": FormatSSE, ".md": FormatText, ".txt": FormatAuto,
	}
	// A record is also looked for on the second line, so that a damaged first one does not hide the rest.
	recordsHead = regexp.MustCompile(`^\s*(\{ *"|.*\n\s*\{.*"text" *:)`)
	arrayHead   = regexp.MustCompile(`^\s*\[\s*\{`)
	streamHead  = regexp.MustCompile(`^\s*(data:|event:|: ?keep-alive|HTTP/\d)`)
)

// An input is an open file, unpacked and decoded to UTF-8.
type input struct {
	*bufio.Reader
	path    string
	closers []io.Closer
}

func open(path string, stdin io.Reader, count io.Writer) (*input, error) {
	in, raw := &input{path: path}, stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		raw, in.closers = file, append(in.closers, file)
	}
	unpacked, err := unpack(bufio.NewReaderSize(raw, bufferBytes))
	if err != nil {
		in.close()
		return nil, err
	}
	in.closers = append(in.closers, unpacked)
	text := transform.NewReader(io.TeeReader(unpacked, count), unicode.BOMOverride(transform.Nop))
	in.Reader = bufio.NewReaderSize(text, bufferBytes)
	return in, nil
}

func unpack(raw *bufio.Reader) (io.ReadCloser, error) {
	const zstdMagic, gzipMagic = "\x28\xb5\x2f\xfd", "\x1f\x8b"
	magic, _ := raw.Peek(len(zstdMagic)) // a failing read fails again for the reader
	switch {
	case bytes.HasPrefix(magic, []byte(zstdMagic)):
		frames, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return frames.IOReadCloser(), nil
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		return gzip.NewReader(raw)
	}
	return io.NopCloser(raw), nil
}

func (in *input) close() {
	for _, closer := range in.closers {
		_ = closer.Close() // nothing was written
	}
}

// format goes by the file's name, and failing that by how it begins.
func (in *input) format() Format {
	if format, ok := formatOfExtension[extension(in.path)]; ok && format != FormatAuto {
		return format
	}
	head, _ := in.Peek(headBytes) // a failing read fails again for the reader
	switch {
	case bytes.HasPrefix(head, []byte(session.DatabaseMagic)):
		return formatDatabase
	case streamHead.Match(head):
		return FormatSSE
	case recordsHead.Match(head), arrayHead.Match(head):
		return FormatJSONL
	}
	return FormatText
}

// extension looks past the suffix of a compressed file.
func extension(path string) string {
	path = strings.ToLower(path)
	for _, packed := range []string{".zstd", ".zst", ".gz"} {
		path = strings.TrimSuffix(path, packed)
	}
	return filepath.Ext(path)
}
