package compose

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Estimate adds up the shards' rows. Of their other traits it gives the average, or the worst.
func (u tables) Estimate(ctx context.Context, sel dataset.Selection) (total dataset.Estimate, err error) {
	estimates := make([]dataset.Estimate, len(u.shards))
	err = askEach(ctx, u, sel, func(ctx context.Context, m *shard, e dataset.Estimator, s *selection) (err error) {
		estimates[m.number], err = e.Estimate(ctx, s.own)
		if own := u.layout.Load().own[m.number]; estimates[m.number] == (dataset.Estimate{}) && len(u.shards) > 1 {
			estimates[m.number] = dataset.Estimate{Rows: own.Rows, TableRows: own.Rows, Examined: own.Rows}
		}
		return err
	})
	total = estimates[0]
	for _, e := range estimates[1:] {
		if rows := total.TableRows + e.TableRows; rows > 0 {
			total.Scatter += (e.Scatter - total.Scatter) * float64(e.TableRows) / float64(rows)
		}
		total.Rows, total.TableRows = total.Rows+e.Rows, total.TableRows+e.TableRows
		total.Examined += e.Examined
		total.RowBytes, total.FilterOnKey = max(total.RowBytes, e.RowBytes), total.FilterOnKey && e.FilterOnKey
		total.Partitions = max(total.Partitions, e.Partitions)
		total.PartitionsPerRange = max(total.PartitionsPerRange, e.PartitionsPerRange)
		if e.TableBytes > total.TableBytes { // The shards are read in turn, so each has its server's cache to itself.
			total.TableBytes, total.CacheBytes, total.Server = e.TableBytes, e.CacheBytes, e.Server
		}
	}
	return total, err
}

// Bandwidth is that of the slowest link. The shards are measured in turn, as they may share one.
func (u tables) Bandwidth(ctx context.Context, limit int64) (slowest float64, err error) {
	for _, m := range u.shards {
		estimator, err := ability[dataset.Estimator](m)
		if err != nil {
			return 0, err
		}
		bandwidth, err := estimator.Bandwidth(ctx, limit/int64(len(u.shards)))
		if err != nil {
			return 0, err
		}
		if bandwidth > 0 && (slowest == 0 || bandwidth < slowest) {
			slowest = bandwidth
		}
	}
	return slowest, nil
}
