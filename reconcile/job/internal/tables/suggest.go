package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// side is the tables of the source or the target, as far as suggestions need them.
type side struct {
	listing
	name string
	// unpaired holds the keys of the selected tables that have no partner.
	unpaired []string
}

// suggestPartners returns advice for the source's tables that have no partner, by their keys. It fails if the job would
// copy tables that the target seems to have in another schema.
func (f Finder) suggestPartners(
	ctx context.Context, sources, targets listing, all []namePair, picked []tablePair,
) (map[string]string, error) {
	source, target := side{listing: sources, name: "source"}, side{listing: targets, name: "target"}
	advice, spelling := map[string]string{}, settings.Spelling(f.Job)
	for _, p := range picked {
		switch {
		case p.source == "":
			target.unpaired = append(target.unpaired, p.target)
		case p.target != "":
		case p.rivals != nil:
			advice[p.source] = p.describeRivals(spelling)
		default:
			source.unpaired = append(source.unpaired, p.source)
		}
	}
	if source.unpaired == nil || targets.db == nil {
		return advice, nil
	}
	if !slices.ContainsFunc(all, namePair.isPaired) {
		found, err := suggestSchema(ctx, source, target)
		if err != nil {
			return nil, err
		}
		if found.advice != "" && f.Job.Write != nil && pairsLoosely(f.Job) {
			return nil, spelling.Errorf("nothing was written, as %s. To create the tables all the same, "+
				"use --match-names strict", found.advice)
		}
		if found.advice != "" {
			advice[found.first] = found.advice
			return advice, nil
		}
	}
	if target.unpaired == nil {
		return advice, nil
	}
	partner := naming.PairBy(source.unpaired, target.unpaired, source.columnList(ctx), target.columnList(ctx))
	maps.Copy(partner, naming.Similar(naming.Unpaired(source.unpaired, target.unpaired, partner)))
	for from, to := range partner {
		advice[from] = fmt.Sprintf(
			spelling.Text("only the target has %s; if that is this table, pair them with --map-table %s=%s"),
			to, from, to)
	}
	return advice, nil
}

// columnList returns a function that gives the loose names of a table's columns as one text. That is empty for a table
// that cannot be described, since its pair reports that.
func (s side) columnList(ctx context.Context) func(key string) string {
	return func(key string) string {
		schema, _ := s.db.Table(s.tables[key].Schema, s.tables[key].Name).Describe(ctx)
		names := make([]string, len(schema.Columns))
		for i, c := range schema.Columns {
			names[i] = naming.Loose(c.Name)
		}
		slices.Sort(names)
		return strings.Join(names, "\x00")
	}
}

// schemaAdvice is advice on the schemas to name. first is the key of the source's first table that it would pair.
type schemaAdvice struct{ advice, first string }

// suggestSchema looks for the two schemas that have the most tables in common, if that is at least half of the
// source's unpaired tables in its schema.
func suggestSchema(ctx context.Context, source, target side) (best schemaAdvice, err error) {
	sources, targets := source.bySchema(source.unpaired), target.bySchema(target.keys())
	others, err := target.otherSchemas(ctx, source.listing)
	if err != nil {
		return best, fmt.Errorf("target: %w", err)
	}
	for _, t := range others {
		targets[t.Schema] = append(targets[t.Schema], t.Name)
	}
	most := 0
	for _, from := range slices.Sorted(maps.Keys(sources)) {
		for _, to := range slices.Sorted(maps.Keys(targets)) {
			partner := naming.Pair(sources[from], targets[to], true)
			steps := slices.Concat(source.narrowing(from), target.narrowing(to))
			if len(partner) <= most || 2*len(partner) < len(sources[from]) || len(steps) == 0 {
				continue
			}
			most, best.first = len(partner), slices.Min(slices.Collect(maps.Keys(partner)))
			if from != source.schema {
				best.first = from + "." + best.first
			}
			best.advice = fmt.Sprintf("no table has a partner, but %d would in another schema: end %s",
				most, strings.Join(steps, " and "))
		}
	}
	return best, nil
}

// bySchema returns the own names of some tables, by their schema.
func (s side) bySchema(keys []string) map[string][]string {
	names := map[string][]string{}
	for _, key := range keys {
		t := s.tables[key]
		names[t.Schema] = append(names[t.Schema], t.Name)
	}
	return names
}

// narrowing says how to make the side's address stand for a schema. It returns nothing if it does already.
func (s side) narrowing(schema string) []string {
	if schema == s.schema {
		return nil
	}
	return []string{fmt.Sprintf("the %s's address with #%s.*", s.name, dataset.QuoteInAddress(schema))}
}

// otherSchemas returns the tables that the listing lacks because only the other side's address names a schema. In one
// database, those of that schema are no candidates.
func (l listing) otherSchemas(ctx context.Context, other listing) ([]reconcile.TableName, error) {
	if l.db == nil || l.allSchemas || l.schema != "" {
		return nil, nil
	}
	all, err := l.db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	return slices.DeleteFunc(all, func(t reconcile.TableName) bool {
		return t.Visible || l.db == other.db && t.Schema == other.schema
	}), err
}

// suggestElsewhere returns advice for a table that a database lacks, if one of its other schemas has it, or else "".
func (l listing) suggestElsewhere(ctx context.Context, name string, other listing) (string, error) {
	others, err := l.otherSchemas(ctx, other)
	var found []string
	for _, t := range others {
		if naming.Loose(t.Name) == naming.Loose(name) {
			found = append(found, "#"+dataset.QuoteInAddress(t.Schema)+"."+dataset.QuoteInAddress(t.Name))
		}
	}
	if found == nil {
		return "", err
	}
	slices.Sort(found)
	return "another schema has such a table: to use it, end the address with " + strings.Join(found, " or "), nil
}
