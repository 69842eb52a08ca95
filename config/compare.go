package config

// Compare is a set operation, a field analysis or a merge.
type Compare struct {
	// Datasets are compared in this order.
	Datasets []Dataset `yaml:"datasets"`
	// Mode is the operation. The default is diff.
	Mode string `yaml:"mode" enum:"added,removed,diff,intersect,union,analyze,merge"`
	// On names the key fields.
	On []string `yaml:"on"`
	// Out is a file or a table for the result.
	Out Dataset `yaml:"out"`
	// Conflicts is a file that lists the fields on which a merge's datasets disagree.
	Conflicts Path `yaml:"conflicts"`
}
