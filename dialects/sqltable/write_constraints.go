package sqltable

// Constraints is what the catalogue says about writing to a table.
type Constraints struct {
	// Parents has the table's foreign keys, and Children those that refer to it.
	Parents, Children []ForeignKey
	// UnknownChildren says why Children may be incomplete. It is nil if it is not.
	UnknownChildren error
	// Checks has the CHECK constraints that a query can evaluate as the server would.
	Checks []Check
	// OnUpdateColumns names the columns that an update sets of its own accord.
	OnUpdateColumns []string
	// Sequences has the columns that take numbers from a sequence which writes do not move.
	Sequences []Sequence
	// NonTransactional is set for a table that cannot roll back. Unpredictable then says, by
	// column, why Coerce cannot tell what it will store.
	NonTransactional bool
	Unpredictable    map[string]string
	// LooseKeys is set where "=" on a column may take values for equal that its unique index tells apart.
	LooseKeys bool
	// InChild is the condition for a row that is stored in a table which inherits from this one.
	// It is empty if there is none.
	InChild string
	// Roots names the partitioned tables of which a table in Parents is a partition.
	Roots []string
	// Defaults has, by column, SQL for the default: NULL where there is none. It lacks the columns whose default cannot
	// be known beforehand.
	Defaults map[string]string
	// Expressions has, for each generated column, text that names at least the columns that it is computed from.
	Expressions map[string]string
	// Triggered is set where code of the user's may run on a write, and Triggers holds as
	// much of that code as can be read.
	Triggered bool
	Triggers  string
	// MaxStatementBytes limits a statement. 0 is no limit.
	MaxStatementBytes int
}

// ForeignKey links a table with another.
type ForeignKey struct {
	// Table stands for the other table, as its [Relation.From] does.
	Table string
	// Own names the columns of this table, and Other those of the other.
	Own, Other []string
	// Partition is set for a key that refers to some of the table's rows only. It is the condition for those,
	// and PartitionKey names at least the columns whose update can move a row away from them.
	Partition, PartitionKey string
	// Only is set where the key does not cover the rows of the tables that inherit from the other table.
	Only bool
}

// rows returns a FROM item for the rows of the other table that the key covers.
func (k ForeignKey) rows() string {
	if k.Only {
		return "ONLY " + k.Table
	}
	return k.Table
}

// Check is a condition on some columns, which no row may make false.
type Check struct {
	Name, Condition string
	Columns         []string
}

// KeyPart is a pair of columns of a foreign key, as catalogues list them.
type KeyPart struct {
	// Name tells the foreign keys of one child table apart. Refers is the child's column, and Referred the parent's.
	Name, Child, Parent, Refers, Referred string
	// Partition and PartitionKey are those of the [ForeignKey].
	Partition, PartitionKey string
	// ChildOnly and ParentOnly are its Only, where that table is the other one.
	ChildOnly, ParentOnly bool
}

// Link adds the foreign keys that some parts make up. Tables are spelt as [Relation.From], and a key's parts adjoin.
func (c *Constraints) Link(table string, parts []KeyPart) {
	var refers, referred []string
	for i, part := range parts {
		refers, referred = append(refers, part.Refers), append(referred, part.Referred)
		if i+1 < len(parts) && parts[i+1].Name == part.Name && parts[i+1].Child == part.Child {
			continue
		}
		if part.Child == table {
			c.Parents = append(c.Parents, ForeignKey{
				Table: part.Parent, Own: refers, Other: referred, Only: part.ParentOnly,
			})
		}
		if part.Parent == table {
			c.Children = append(c.Children, ForeignKey{
				Table: part.Child, Own: referred, Other: refers, Only: part.ChildOnly,
				Partition: part.Partition, PartitionKey: part.PartitionKey,
			})
		}
		refers, referred = nil, nil
	}
}
