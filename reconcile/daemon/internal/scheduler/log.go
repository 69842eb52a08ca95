package scheduler

import (
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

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
	for _, c := range append(wording.RowCounts(run.Counts), wording.WriteCounts(run.Writes)...) {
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
