package observe

import (
	"fmt"
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"loopproxy/internal/terminal"
)

// NewLogger returns a logger that writes to w, and the handle by which a reload
// changes its level. The format is console, json, or auto, which is console on a
// terminal and json anywhere else.
func NewLogger(w io.Writer, level, format string) (*zap.Logger, zap.AtomicLevel, error) {
	threshold, err := zap.ParseAtomicLevel(level)
	if err != nil {
		return nil, threshold, fmt.Errorf("log level %q: want debug, info, warn or error", level)
	}

	var encoder zapcore.Encoder
	switch {
	case format == "console", format == "auto" && terminal.Is(w):
		encoder = consoleEncoder()
	case format == "json", format == "auto":
		encoder = jsonEncoder()
	default:
		return nil, threshold, fmt.Errorf("log format %q: want auto, console or json", format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(keyless{w})), threshold)), threshold, nil
}

// keyless takes whole lines, any of which may name an upstream.
type keyless struct{ w io.Writer }

func (k keyless) Write(line []byte) (int, error) {
	_, err := io.WriteString(k.w, WithoutKeys(string(line)))
	return len(line), err
}

func consoleEncoder() zapcore.Encoder {
	cfg := zap.NewDevelopmentEncoderConfig()
	cfg.EncodeTime = zapcore.TimeEncoderOfLayout("15:04:05")
	cfg.ConsoleSeparator = "  "
	return zapcore.NewConsoleEncoder(cfg)
}

func jsonEncoder() zapcore.Encoder {
	cfg := zap.NewProductionEncoderConfig()
	cfg.TimeKey = "time"
	cfg.EncodeTime = zapcore.ISO8601TimeEncoder
	cfg.EncodeDuration = zapcore.StringDurationEncoder
	return zapcore.NewJSONEncoder(cfg)
}
