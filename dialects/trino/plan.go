package trino

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// planNode is a node of the output of EXPLAIN. Only the plan shows which remote
// columns a view or query reads, and what their types are in the remote database.
type planNode struct {
	Name string
	// Descriptor.Table is set for a scan. It starts with the catalog and a colon.
	Descriptor struct{ Table string }
	Details    []string
	Children   []planNode
}

// scannedColumn is a column that a plan reads through a JDBC connector.
type scannedColumn struct {
	catalog, connector, name string
	trinoType                sqlType
	// remoteType is the first word of the type in the remote database, in lower case.
	remoteType string
}

// columnAssignment matches "symbol := name:Trino type:remote type" in the details of a scan.
var columnAssignment = regexp.MustCompile(`(?s)^.*? := (.*):([^:]+):([^: ]+)[^:]*$`)

// explain returns the plan for selecting some columns.
func explain(ctx context.Context, s *sqltable.Session, columns, from string) (planNode, error) {
	var root planNode
	var documents []string
	err := s.Select(ctx, &documents, "EXPLAIN (TYPE LOGICAL, FORMAT JSON) SELECT "+columns+" FROM "+from)
	if err != nil {
		return root, err
	}
	if err := json.Unmarshal([]byte(strings.Join(documents, "")), &root); err != nil {
		return root, fmt.Errorf("read the query plan: %w", err)
	}
	return root, nil
}

// scannedColumns lists the columns that the plan reads. connectors has the connector's name for each catalog.
func (n planNode) scannedColumns(connectors map[string]string) (columns []scannedColumn) {
	catalog, _, _ := strings.Cut(n.Descriptor.Table, ":")
	for _, detail := range n.Details {
		match := columnAssignment.FindStringSubmatch(detail)
		if catalog != "" && match != nil {
			columns = append(columns, scannedColumn{
				catalog: catalog, connector: connectors[catalog], name: match[1],
				trinoType: parseType(match[2]), remoteType: strings.ToLower(match[3]),
			})
		}
	}
	for _, child := range n.Children {
		columns = append(columns, child.scannedColumns(connectors)...)
	}
	return columns
}

// plainScan returns the description of the table that the plan scans, if it does nothing else. It is empty if there
// is a filter or a projection, as for a table with a row filter or a column mask.
func (n planNode) plainScan() string {
	switch {
	case n.Name == "TableScan" && !strings.Contains(n.Descriptor.Table, " constraint"):
		table, _, _ := strings.Cut(n.Descriptor.Table, " columns=[")
		return table
	case len(n.Children) == 1 && (n.Name == "Output" || strings.HasSuffix(n.Name, "Exchange")):
		return n.Children[0].plainScan()
	}
	return ""
}
