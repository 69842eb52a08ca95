package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// newLogger returns a logger that writes lines for a person if out is a terminal, and JSON otherwise.
func newLogger(out *os.File, level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey, format.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if term.IsTerminal(int(out.Fd())) {
		format.ConsoleSeparator = "  "
		format.EncodeTime = zapcore.TimeEncoderOfLayout(time.DateTime + " MST")
		format.EncodeDuration = zapcore.StringDurationEncoder
		format.EncodeLevel = zapcore.CapitalColorLevelEncoder
		if os.Getenv("NO_COLOR") != "" {
			format.EncodeLevel = zapcore.CapitalLevelEncoder
		}
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(out), level))
}

// statementLogger returns a [job.Runner.Trace] that logs at the debug level.
func statementLogger(log *zap.Logger) func(job string, statement dataset.Statement) {
	const maxBytes = 4000 // A statement that writes may hold thousands of rows.
	return func(job string, statement dataset.Statement) {
		var fields []zap.Field
		if job != "" {
			fields = append(fields, zap.String("job", job))
		}
		if statement.Failed {
			fields = append(fields, zap.Bool("failed", true))
		}
		text := statement.SQL
		if len(text) > maxBytes {
			text = fmt.Sprintf("%s… (%d bytes)", strings.ToValidUTF8(text[:maxBytes], ""), len(text))
		}
		log.Debug("sql", append(fields, zap.String("database", statement.Database),
			zap.Duration("took", statement.Took), zap.String("statement", text))...)
	}
}
