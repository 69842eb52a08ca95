package drift

// Terms is what was compared, and under which options. A filter may quote values, though no masked one.
type Terms struct {
	// Source and Target are the datasets' addresses, without password or options. A job makes their paths absolute.
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	// Zones has an entry such as "source: Europe/Berlin" for each connection that was given a time zone.
	Zones   []string `json:"zones,omitempty"`
	Filters []Filter `json:"filters,omitempty"`
	// Added has the constants and the computed columns.
	Added []AddedColumn `json:"added,omitempty"`
	// Columns names the columns that were compared, the key's among them.
	Columns []string `json:"columns,omitempty"`
	// Renamed has an entry "from=to" for each column that a map renamed.
	Renamed []string     `json:"renamed,omitempty"`
	Rules   []ColumnRule `json:"rules,omitempty"`
	// Settle is the wait before the differing rows were read again, if there was one.
	Settle string `json:"settle,omitempty"`
	// FailOn names the kinds of drift that count. It is empty for the default.
	FailOn []string `json:"fail_on,omitempty"`
	// Writes names the writes that were allowed: "insert", "update" and "delete".
	Writes []string `json:"writes,omitempty"`
}

// Filter is an SQL condition that rows had to meet.
type Filter struct {
	// On is "source", "target" or "both sides", or else the name of a dataset that was combined or is one of
	// several sources.
	On string `json:"on"`
	// Condition is empty where it may hold a masked value or a password.
	Condition string `json:"condition,omitempty"`
}

// AddedColumn is a constant or a computed column.
type AddedColumn struct {
	// On is "source", "target" or the name of one of several sources.
	On     string `json:"on"`
	Column string `json:"column"`
	// Value is the constant, or the SQL expression if Computed is set. It is empty if it is Withheld, as it may hold a
	// masked value.
	Value    string `json:"value"`
	Computed bool   `json:"computed,omitzero"`
	Withheld bool   `json:"withheld,omitzero"`
}

// ColumnRule is the rules that applied to one column.
type ColumnRule struct {
	Column     string `json:"column"`
	Tolerance  string `json:"tolerance,omitempty"`
	Trim       bool   `json:"trim,omitzero"`
	IgnoreCase bool   `json:"ignore_case,omitzero"`
	Mask       bool   `json:"mask,omitzero"`
}
