package trino

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"preheat/internal/config"
	"preheat/internal/testserver"
	"preheat/pipeline"
)

func logsOn(dsn, table string) config.Logs {
	logs := config.DefaultLogs()
	logs.Trino = &config.Trino{DSN: dsn, Table: table, Term: config.TermFields{{Part: pipeline.DefaultPart, Field: "q"}}}
	return logs
}

// selection is a hot set that has been read.
type selection struct {
	Shape pipeline.Shape
	Tally pipeline.Tally
	Terms []pipeline.Count
}

func selectionOf(hot pipeline.HotSet, err error) (selection, error) {
	if err != nil {
		return selection{}, err
	}
	defer hot.Close()
	terms, err := pipeline.Collect(hot.Terms)
	return selection{hot.Shape, hot.Tally, terms}, err
}

func newSource(logs config.Logs, rule config.Select, span config.Span) (*Source, error) {
	logs, fault := logs.Settled()
	if fault != nil {
		return nil, pipeline.Usagef("logs.%s %s", fault.Setting, fault.Problem)
	}
	return New(logs, rule, span, pipeline.Silent())
}

func countOnTrino(t *testing.T, logs config.Logs, rule config.Select, span config.Span) (selection, error) {
	source, err := newSource(logs, rule, span)
	if err != nil {
		return selection{}, err
	}
	return selectionOf(source.HotSet(t.Context()))
}

func wantError(t *testing.T, err error, want string, usage bool) {
	t.Helper()
	_, isUsage := errors.AsType[*pipeline.UsageError](err)
	if err == nil || !strings.Contains(err.Error(), want) || isUsage != usage || strings.Contains(err.Error(), "hunter") {
		t.Errorf("error %v (usage: %t), want %q (usage: %t) and no secret", err, isUsage, want, usage)
	}
}

func TestABadDSNIsRefusedWithoutItsSecrets(t *testing.T) {
	for dsn, want := range map[string]string{
		"me:hunter2@127.0.0.1":                                    "is not of the form",
		"jdbc:trino://127.0.0.1?password=hunter2":                 "is not of the form",
		"https://me:hunter%2@127.0.0.1":                           "is not of the form",
		"https://me:a@hunter/2@127.0.0.1":                         "is not of the form",
		"https://me:2#hunter@127.0.0.1":                           "is not of the form",
		"http://me:hunter2@127.0.0.1":                             "TLS/SSL is required",
		"https://me@127.0.0.1?extra_credentials=a:b%3Bkeyhunter2": "is not valid",
	} {
		_, err := newSource(logsOn(dsn, "t"), config.Select{}, config.Span{})
		wantError(t, err, want, true)
	}
}

func TestAClusterThatIsDownOrRefusesIsNamedWithoutThePassword(t *testing.T) {
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, "wrong password "+password, http.StatusUnauthorized)
	}))
	defer gateway.Close()
	for addr, want := range map[string]string{
		testserver.Loopback(testserver.FreePort(t)): "connection refused",
		gateway.Listener.Addr().String():            "401 Unauthorized",
	} {
		dsn := "https://me:hunter%402@" + addr + "?SSLVerification=NONE&request_retry_max_attempts=1"
		_, err := countOnTrino(t, logsOn(dsn, "t"), config.Select{}, config.Span{})
		wantError(t, err, want, false)
		wantError(t, err, "Trino at "+addr, false)
	}
}
