package config

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

// Connection says how to reach a database.
type Connection struct {
	// URL is an address without a #table.
	URL Secret `yaml:"url" holds:"address"`
	// Password replaces the URL's, and needs no percent-encoding.
	Password Secret `yaml:"password" holds:"literal"`
	// PasswordFile holds the password. It is read again for each run.
	PasswordFile Path `yaml:"password_file" holds:"path"`
	// PasswordCommand is a program and its arguments, which is run without a shell for each new connection to
	// PostgreSQL, MySQL or MariaDB. It prints the password.
	PasswordCommand *Command `yaml:"password_command"`
	// MaxConnections caps the connections that one job opens.
	MaxConnections int `yaml:"max_connections"`
	// MaxLag makes it an error to use a replica that is further behind. Work that has begun pauses first. It is also
	// the longest wait for a replica to reach its leader's position, which is otherwise a minute.
	MaxLag time.Duration `yaml:"max_lag"`
	// MaxLoad pauses the work while the server has more active sessions than this, besides the job's own.
	MaxLoad int `yaml:"max_load"`
	// MaxLockWait is the longest wait for another session's lock, by default 30s.
	MaxLockWait time.Duration `yaml:"max_lock_wait"`
	// Timezone is the zone of times stored without one, by default UTC, and of filters, by default the server's.
	Timezone Zone `yaml:"timezone"`
	// ZeroDates says how MySQL's 0000-00-00 is read.
	ZeroDates ZeroDates `yaml:"zero_dates"`
}

// Command is a program and its arguments.
type Command []string

// ZeroDates is "keep", the default, or "null".
type ZeroDates string

// ZeroDatesNull reads zero dates as NULL.
const ZeroDatesNull ZeroDates = "null"

// UnmarshalText takes a connection that is only a URL.
func (c *Connection) UnmarshalText(url []byte) error {
	c.URL = Secret(url)
	return nil
}

var takesPasswordCommand = regexp.MustCompile(`^(?i)(postgres(ql)?|mysql|mariadb):`)

func (c Connection) validate() error {
	switch {
	case c.URL == "":
		return errors.New(`needs "url"`)
	case c.Password != "" && c.PasswordFile != "":
		return errors.New(`has both "password" and "password_file"`)
	case c.PasswordCommand != nil && (c.Password != "" || c.PasswordFile != ""):
		return errors.New(`has both "password_command" and another password`)
	case c.PasswordCommand != nil && len(*c.PasswordCommand) == 0:
		return Under("password_command", errors.New("needs a program"))
	case c.PasswordCommand != nil && !takesPasswordCommand.MatchString(c.URL.Reveal()):
		return Under("password_command", errors.New("is for PostgreSQL, MySQL and MariaDB"))
	case c.ZeroDates != "" && c.ZeroDates != "keep" && c.ZeroDates != ZeroDatesNull:
		return Under("zero_dates", fmt.Errorf("want keep or null, not %q", c.ZeroDates))
	}
	return nil
}

// Dataset is a table, a query or a file. An address alone may stand for it.
type Dataset struct {
	// From is an address, or the name of a connection or of another dataset.
	From Secret `yaml:"from" holds:"address"`
	// Name labels the dataset in results. The default is its name under datasets, its table's name or its file's stem.
	Name string `yaml:"name"`
	// Query is a SELECT statement to run in the database that From names.
	Query string `yaml:"query" holds:"sql"`
	// Where is an SQL condition on this dataset alone.
	Where string `yaml:"where" holds:"sql"`
	// ExpectMatches is the number of tables or files that a glob in From must match. Deleting needs it.
	ExpectMatches int `yaml:"expect_matches"`
	// MinRows is the fewest rows that one of several sources, or each match of a glob, may have. Without it, an empty
	// one stops deletes.
	MinRows *int64 `yaml:"min_rows"`
	Reading `yaml:",inline"`
}

// UnmarshalText takes a dataset that is only an address.
func (d *Dataset) UnmarshalText(address []byte) error {
	d.From = Secret(address)
	return nil
}

// Reading holds the options for reading a dataset: the columns to rename and to add and, for a file, how its text is
// parsed.
type Reading struct {
	// Map renames columns, from the dataset's name to the name they are matched by.
	Map map[string]string `yaml:"map"`
	// Set adds constant columns. One in the key limits the target to the rows that have its value.
	Set map[string]*string `yaml:"set"`
	// Compute adds columns from SQL expressions. One that has the name of a column replaces it.
	Compute map[string]string `yaml:"compute" holds:"source"`
	// Types gives columns of a file a type, by name or glob.
	Types map[string]string `yaml:"types" holds:"glob"`
	// DateFormat is the spelling of a file's dates, such as DD/MM/YYYY.
	DateFormat string `yaml:"date_format"`
	// Encoding is the character set of a text file, such as windows-1252.
	Encoding string `yaml:"encoding"`
	// Header is the number of the line or row that names the columns, or none to pair them by position.
	Header string `yaml:"header" also:"integer"`
	// SkipFooter is the number of lines or rows to leave out at the end.
	SkipFooter string `yaml:"skip_footer" also:"integer"`
	// Null has the unquoted texts that stand for NULL, such as \N.
	Null NullMarkers `yaml:"null"`
	// Delimiter is the character between the fields of a text file, or the word tab.
	Delimiter string `yaml:"delimiter"`
	// Quote is double if fields may be in quotes, and none if a quote is an ordinary character.
	Quote string `yaml:"quote" enum:"double,none"`
	// Escape is backslash if that escapes the next character, as in \".
	Escape string `yaml:"escape" enum:"backslash,none"`
}

// NullMarkers is a list of texts. If it is given as the word NULL, that is the text, and not the lack of a value.
type NullMarkers []string

// AddsColumns reports whether there are constants or computed columns.
func (r Reading) AddsColumns() bool { return len(r.Set)+len(r.Compute) > 0 }
