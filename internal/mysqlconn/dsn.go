package mysqlconn

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The libraries' own errors quote the text, and with it the password.
var (
	errMalformed = errors.New("is not a MySQL address; write user:password@tcp(host:3306)/database, user:password@unix(/path/to/socket)/database " +
		"or mysql://user:password@host:3306/database, and percent-encode the values of parameters")
	errMalformedURL = errors.New("is not a valid URL; write mysql://user:password@host:3306/database, " +
		"and percent-encode @ / ? # % and spaces in the password and in parameters")
	errNoHost = errors.New("names no host; write user:password@tcp(host:3306)/database or mysql://user:password@host:3306/database")
)

var (
	// The driver panics on this parameter.
	strictParameter = regexp.MustCompile(`[?&]strict=[^/]*$`)
	variableName    = regexp.MustCompile(`^[@\w.]+$`)
	urlScheme       = regexp.MustCompile(`^(?i:mysql|mariadb)://`)
)

// parseDSN reads either form of a DSN. Its errors read on from the setting's name.
func parseDSN(dsn string) (*mysql.Config, error) {
	if !urlScheme.MatchString(dsn) {
		return parseDriverForm(dsn)
	}
	address, err := url.Parse(dsn)
	// An @ after the host means that part of a password was taken for the host.
	if err != nil || address.Fragment != "" || strings.Contains(address.EscapedPath()+address.RawQuery, "@") {
		return nil, errMalformedURL
	}
	if address.Hostname() == "" {
		return nil, errNoHost
	}
	port := address.Port()
	if port == "" {
		port = "3306"
	}
	settings, err := parseDriverForm(fmt.Sprintf("tcp(%s)/%s?%s", net.JoinHostPort(address.Hostname(), port),
		url.PathEscape(strings.TrimPrefix(address.Path, "/")), strings.ReplaceAll(address.RawQuery, "/", "%2F")))
	if err != nil {
		return nil, err
	}
	settings.User = address.User.Username()
	settings.Passwd, _ = address.User.Password()
	return settings, nil
}

func parseDriverForm(dsn string) (*mysql.Config, error) {
	if strictParameter.MatchString(dsn) {
		return nil, errors.New("has the parameter strict, which the driver no longer takes; remove it")
	}
	settings, err := mysql.ParseDSN(dsn)
	if err != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, settings.Net) {
		return nil, errMalformed
	}
	// The driver fills a missing host in with this machine, which may hold another database.
	if !strings.Contains(dsn, ")/") || strings.Contains(dsn, settings.Net+"()/") || strings.HasPrefix(settings.Addr, ":") {
		return nil, errNoHost
	}
	// The driver sends every parameter that it does not know as SET name = value.
	for name := range settings.Params {
		switch lower := strings.ToLower(name); {
		case slices.Contains([]string{"user", "password", "passwd", "pwd"}, lower):
			return nil, fmt.Errorf("has the parameter %s; put user:password@ before the host instead", name)
		case strings.HasPrefix(lower, "ssl") || lower == "usessl":
			return nil, fmt.Errorf("has the parameter %q, which this driver does not know; use tls=true, or the mysql.tls settings", name)
		case !variableName.MatchString(name):
			return nil, fmt.Errorf("has the parameter %q, which is neither the driver's nor a session variable; remove it", name)
		}
	}
	return settings, nil
}

// sourceOf names a database without credentials or parameters.
func sourceOf(settings *mysql.Config) string {
	if settings.Net == "unix" {
		return fmt.Sprintf("unix(%s)/%s", settings.Addr, settings.DBName)
	}
	return settings.Addr + "/" + settings.DBName
}
