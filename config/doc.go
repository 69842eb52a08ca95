// Package config defines the settings of jobs, and loads them from a YAML file. Command-line flags fill the same
// structs, so a command and a configured job mean the same thing.
//
// The structs' yaml tags are the only list of keys. The decoder reads them, and the JSON Schema is generated from
// them and from the fields' comments by "go test ./config -update".
//
// The package reads the configuration file, environment variables and time zone data. It opens no dataset, so checks
// of addresses are in package job.
package config
