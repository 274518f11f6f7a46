package config

import (
	"maps"
	"strings"
	"testing"
	"time"
)

func mysqlFile(t *testing.T, members string) *File {
	t.Helper()
	file, err := Parse("/jobs/preheat.yaml", []byte("mysql: {"+members+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestMySQLDefaults(t *testing.T) {
	t.Setenv("MYSQL_DSN", "app@tcp(db)/shop\n")
	section, err := mysqlFile(t, "dsn: '${MYSQL_DSN}', query: 'SELECT ?', tls: {ca: ca.pem}, term_type: {tenant: int}").MySQL()
	if err != nil || section.DSN != "app@tcp(db)/shop" || section.Connections != 4 || section.Rate != 0 || section.RestoreRate != 2000 ||
		section.Timeout.Std() != 30*time.Second || section.AllowScan || section.TLS != (TLS{CA: "/jobs/ca.pem"}) ||
		section.TermType.Of("tenant") != IntTerm || section.TermType.Of("q") != "" {
		t.Errorf("got %+v, %v", section, err)
	}
}

func TestMySQLRefusesBadSettings(t *testing.T) {
	const query, table = "dsn: x, query: 'SELECT ?', ", "dsn: x, table: t, where: a, columns: b, "
	for members, want := range map[string]string{
		"query: 'SELECT ?'":               "mysql.dsn is empty",
		"dsn: x":                          "neither query nor table",
		"dsn: x, table: t, columns: b":    "mysql.where is missing",
		"dsn: x, table: t, where: a":      "mysql.columns is missing",
		"dsn: x, table: t, where: [a]":    "give a column",
		query + "limit: 1":                "mysql.limit cannot be used with mysql.query",
		query + "term_type: float":        `"float" is not a term type`,
		query + "term_type: [int]":        "give string or int",
		query + "connections: 0":          "mysql.connections is 0",
		query + "connections: 1000":       "mysql.connections is 1000",
		query + "rate: 0":                 "mysql.rate is 0",
		query + "restore_rate: -1":        "mysql.restore_rate is -1",
		query + "timeout: 0s":             "mysql.timeout is 0s",
		query + "tls: {cert: client.pem}": "needs both",
		table + "limit: 0":                "mysql.limit is 0",
	} {
		if _, err := mysqlFile(t, members).MySQL(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", members, err, want)
		}
	}
}

func TestMySQLShapingNeedsNoDSN(t *testing.T) {
	unset := map[string]string{"mysql.query": "", "mysql.table": "", "mysql.where": "", "mysql.columns": "", "mysql.order_by": "", "mysql.limit": "", "mysql.term_type": ""}
	for members, given := range map[string]map[string]string{
		"query: 'SELECT ? ', term_type: int": {"mysql.query": "SELECT ?", "mysql.term_type": "int"},
		"table: t, where: a":                 {"mysql.table": "t", "mysql.where": "a"},
		"where: {word: q, tenant_id: tenant}, columns: [a, b], order_by: [a DESC], limit: 3": {
			"mysql.where": "tenant_id: tenant, word: q", "mysql.columns": "a, b", "mysql.order_by": "a DESC", "mysql.limit": "3",
		},
	} {
		want := maps.Clone(unset)
		maps.Copy(want, given)
		got, err := mysqlFile(t, "dsn: '${PREHEAT_UNSET}', tls: {ca: '${PREHEAT_UNSET}'}, "+members).MySQLShaping()
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %v", members, got, err)
		}
	}
}
