package starter

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
)

// Starter is a first configuration, with one job.
type Starter struct {
	Job, Text string
	// Variables names the environment variables that stand for the addresses' secrets.
	Variables []string
}

var (
	// urlParts has the scheme, the user, the password, the host with the path, and the options.
	urlParts     = regexp.MustCompile(`^(\w+://)(?:([^:/?]*)(:[^/?]*)?@)?([^?]*)(?:\?(.*))?$`)
	secretOption = regexp.MustCompile(`(?i)password|passwd|pwd|token|secret|credential`)
	plainScalar  = regexp.MustCompile(`^[A-Za-z][\w./#-]*$`)
)

// New returns a configuration for a job that was made from two addresses. dir is the folder that it is for.
func New(job *config.Job, dir string) (Starter, error) {
	// Paths stay relative only if they mean the same from the configuration's folder.
	var base string
	if here, err := filepath.Abs("."); err == nil && filepath.Clean(dir) != "." {
		base = here
	}
	var s Starter
	var connections, sides strings.Builder
	for _, side := range []struct {
		name    string
		dataset config.Dataset
	}{{"source", job.Source}, {"target", job.Target}} {
		loc, err := address.Locate(&config.Config{}, side.dataset, base)
		if err != nil {
			return s, config.Under(side.name, err)
		}
		s.Job = cmp.Or(s.Job, strings.Trim(loc.Name, "."))
		written := strings.TrimSuffix(loc.File.Path+"#"+loc.File.Part, "#")
		if loc.File.Format != "" {
			written = loc.File.Format + ":" + written
		}
		if !loc.IsFile() {
			fmt.Fprintf(&connections, "  %s:\n%s", side.name, s.connectionKeys(side.name, loc.Connection.URL.Reveal()))
			_, table, _ := strings.Cut(side.dataset.From.Reveal(), "#")
			written = strings.TrimSuffix(side.name+"#"+table, "#")
		}
		fmt.Fprintf(&sides, "    %s: %s\n", side.name, scalar(literal(written)))
	}
	sides.WriteString(listLine("key", job.Key) + listLine("tables", job.Tables))

	s.Job = cmp.Or(s.Job, "audit")
	if connections.Len() > 0 {
		s.Text = "connections:\n" + connections.String() + "\n"
	}
	s.Text += `# alerts:
#   chat: {notify: "${NOTIFY_URL}"}   # the URL from Slack, Teams or PagerDuty

jobs:
  ` + scalar(s.Job) + `:
    schedule: "@daily"
` + sides.String() + `    # write: {if_exists: append}      # without this the job only audits
    # alert: {to: [chat]}
`
	return s, nil
}

// connectionKeys returns the keys of a connection, with a variable in the place of each secret.
func (s *Starter) connectionKeys(side, written string) string {
	parts := urlParts.FindStringSubmatch(literal(written))
	if parts == nil {
		return "    url: " + scalar(literal(written)) + "\n"
	}
	variable := func(name string) string {
		name = strings.ToUpper(side + "_" + regexp.MustCompile(`\W`).ReplaceAllString(name, "_"))
		s.Variables = append(s.Variables, name)
		return "${" + name + "}"
	}
	hasPassword := len(parts[3]) > len(":")
	var options []string
	for option := range strings.SplitSeq(parts[5], "&") {
		spelt, _, _ := strings.Cut(option, "=")
		switch name, _ := url.QueryUnescape(spelt); {
		case name == "password":
			hasPassword = true
		case secretOption.MatchString(name) && !strings.Contains(strings.ToLower(name), "allow"):
			options = append(options, spelt+"="+variable(name))
		case option != "":
			options = append(options, option)
		}
	}
	written = parts[1] + strings.TrimPrefix(parts[2]+"@", "@") + parts[4]
	if options != nil {
		written += "?" + strings.Join(options, "&")
	}
	keys := "    url: " + scalar(written) + "\n"
	if hasPassword {
		keys += "    password: " + scalar(variable("password")) + "   # or password_file: PATH\n"
	}
	return keys
}

func listLine(key string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = scalar(literal(item))
	}
	return "    " + key + ": [" + strings.Join(quoted, ", ") + "]\n"
}

// literal keeps text from being read as a reference to a variable.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// scalar spells text as a YAML value.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
