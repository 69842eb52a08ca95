package open

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
)

// Source opens a pair's source, which may be made of several. shared holds the job's read options.
func (d Datasets) Source(loc address.Location, shared config.Reading, target reconcile.Input) (reconcile.Input, error) {
	like := compose.Target{Dataset: target.Dataset, Rename: target.Rename, OtherSets: d.MemberSets}
	if loc.Parts == nil {
		return d.inputLike(loc, shared, like)
	}
	in := reconcile.Input{Name: loc.Name, Where: loc.Where, Rename: shared.Map}
	var shards []compose.Shard
	var ofFiles *config.Reading
	for _, part := range loc.Parts {
		own := shared.Override(part.Reading)
		if part.IsFile() {
			if ofFiles != nil && (!maps.Equal(own.Types, ofFiles.Types) || own.DateFormat != ofFiles.DateFormat) {
				return in, errors.New("files are read as one, so all must have the same types and date_format: " +
					"compare the others in a job of their own")
			}
			ofFiles, in.Types, in.DateFormat = &own, own.Types, own.DateFormat
		}
		opened, err := d.open(part, own)
		if err != nil {
			return in, err
		}
		shards = append(shards, compose.Shard{
			Dataset: opened, Name: part.Name, IsFile: part.IsFile(), Where: part.Where,
			Rename: part.Reading.Map, Set: own.Set, MinRows: part.MinRows,
		})
	}
	nameApart(shards, loc.Parts)
	like.UnionRename = in.Rename
	in.Dataset = compose.Union(loc.Written, shards, like)
	return in, nil
}

// nameApart calls the shards that have the same name by their connections too, or else by their addresses, or
// else by their places in the list.
func nameApart(shards []compose.Shard, parts []address.Location) {
	byConnection := func(i int) string { return strings.Trim(parts[i].ConnectionName+"#"+shards[i].Name, "#") }
	byAddress := func(i int) string { return shards[i].Dataset.String() }
	byPlace := func(i int) string { return fmt.Sprintf("%s (%d)", parts[i].Name, i+1) }
	for _, rename := range []func(int) string{byConnection, byAddress, byPlace} {
		uses := map[string]int{"": 1}
		for _, m := range shards {
			uses[m.Name]++
		}
		for i, m := range shards {
			if uses[m.Name] > 1 {
				shards[i].Name = rename(i)
			}
		}
	}
}
