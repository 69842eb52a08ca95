package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// optionLine matches a name or name = value, where the value may be in quotes and a comment may follow it.
var optionLine = regexp.MustCompile(
	`^(?:loose[-_])?([\w-]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^#]*?)))?\s*(?:#.*)?$`)

// clientGroups are the groups of an option file that the clients of MySQL and MariaDB read.
var clientGroups = []string{"[client", "[client-server", "[client-mariadb", "[mysql", "[mariadb-client"}

var optionEscapes = strings.NewReplacer(
	`\\`, `\`, `\"`, `"`, `\'`, `'`, `\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\s`, " ")

// readOptionFile returns the options that ~/.my.cnf has for the mysql client, with hyphens in their names. Like that
// client, it passes over a file that anyone may write to.
func readOptionFile() (map[string]string, error) {
	home, _ := os.UserHomeDir() // Without one there is no such file.
	path := filepath.Join(home, ".my.cnf")
	info, err := os.Stat(path)
	if home == "" || err != nil || info.Mode().Perm()&0o002 != 0 && runtime.GOOS != "windows" {
		return nil, nil //nolint:nilerr // The file is optional.
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("the option file: %w", err)
	}
	options, applies := map[string]string{}, false
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if group, _, closed := strings.Cut(line, "]"); closed && strings.HasPrefix(group, "[") {
			applies = slices.Contains(clientGroups, strings.ToLower(group))
		} else if parts := optionLine.FindStringSubmatch(line); applies && parts != nil {
			options[strings.ReplaceAll(parts[1], "_", "-")] = optionEscapes.Replace(parts[2] + parts[3] + parts[4])
		}
	}
	return options, nil
}

// withDefaults returns a URL with what it leaves out taken from an option file. The file's password goes only with its
// own user, and its port and socket only with its own host.
func withDefaults(u url.URL, file map[string]string) *url.URL {
	options := u.Query()
	fill := func(names ...string) {
		for _, name := range names {
			if file[name] != "" && !options.Has(name) {
				options.Set(name, file[name])
			}
		}
	}
	if u.Host == "" && cmp.Or(file["host"], "localhost") == "localhost" {
		fill("socket")
	}
	host, port := cmp.Or(u.Hostname(), file["host"]), u.Port()
	if host == cmp.Or(file["host"], host) {
		port = cmp.Or(port, file["port"])
	}
	if host != u.Hostname() || port != u.Port() {
		u.Host = strings.TrimSuffix(net.JoinHostPort(cmp.Or(host, "localhost"), port), ":")
	}

	user := cmp.Or(u.User.Username(), file["user"])
	password, _ := u.User.Password()
	password = cmp.Or(password, os.Getenv("MYSQL_PWD"))
	if user == cmp.Or(file["user"], user) {
		password = cmp.Or(password, file["password"])
	}
	u.User = url.UserPassword(user, password)
	if strings.Trim(u.Path, "/") == "" && file["database"] != "" {
		u.Path = "/" + file["database"]
	}

	switch {
	case slices.ContainsFunc([]string{"tls", "sslmode", "ssl-mode"}, options.Has):
	case options.Has("ssl-ca"): // No mode of the file's may turn the URL's check off.
		if strings.EqualFold(file["ssl-mode"], "verify_ca") {
			fill("ssl-mode")
		}
	default:
		fill("ssl-mode", "ssl-ca")
		verify, stated := file["ssl-verify-server-cert"] // MariaDB's client has this in place of ssl-mode.
		off := slices.Contains([]string{"0", "off", "false"}, strings.ToLower(verify))
		if stated && !off && !options.Has("ssl-mode") {
			options.Set("ssl-mode", "verify-identity")
		}
		if options.Has("ssl-ca") && !options.Has("ssl-mode") { // This is what it means to the client.
			options.Set("ssl-mode", verifyCA)
		}
	}
	if !options.Has("ssl-cert") {
		fill("ssl-cert", "ssl-key")
	}
	u.RawQuery = options.Encode()
	return &u
}
