package daemon

import (
	"fmt"
	"os"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/history"
)

// NewLogger returns a logger that writes lines for a person if out is a terminal, and JSON otherwise.
func NewLogger(out *os.File, level zapcore.Level) *zap.Logger {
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

// StatementLogger returns a [job.Runner.Trace] that logs at the debug level.
func StatementLogger(log *zap.Logger) func(job string, statement dataset.Statement) {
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

// logRun logs each pair that failed, then the run's totals.
func logRun(log *zap.Logger, run history.Run, result *reconcile.Result) {
	log = log.With(zap.String("job", run.Job), zap.Int64("run", run.ID))
	level := zap.InfoLevel
	switch run.Status {
	case reconcile.StatusDrift, history.Interrupted:
		level = zap.WarnLevel
	case reconcile.StatusError:
		level = zap.ErrorLevel
		for _, pair := range result.Pairs {
			if pair.Status == reconcile.StatusError {
				log.Error("pair failed", zap.String("pair", pair.Name), zap.String("error", pair.Shareable().Error))
			}
		}
	}
	fields := []zap.Field{zap.String("status", string(run.Status)), zap.Duration("took", run.Duration())}
	for _, c := range append(rowCounts(run.Counts), writeCounts(run.Writes)...) {
		if c.Rows > 0 {
			fields = append(fields, zap.Int64(c.Kind, c.Rows))
		}
	}
	if run.NotCounted > 0 {
		fields = append(fields, zap.Int64("not_counted", run.NotCounted))
	}
	if run.Note != "" {
		fields = append(fields, zap.String("note", run.Note))
	}
	log.Log(level, "run finished", fields...)
}
