package config

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"preheat/pipeline"
)

func snapshotOf(text string) (Snapshot, error) {
	file, err := Parse(filepath.Join("jobs", "job.yaml"), []byte(text))
	if err != nil {
		return Snapshot{}, err
	}
	return file.Snapshot()
}

func TestFileFaultsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nsnapshot:\n  kep: 2\n":                       `job.yaml:3: unknown setting "snapshot.kep"`,
		"name: a\nreddis:\n  url: x\n":                         `job.yaml:2: unknown setting "reddis"`,
		"redis:\n  ulr: x\n":                                   `job.yaml:2: unknown setting "redis.ulr"`,
		"snapshot:\n  keep: 2\n  keep: 3\n":                    "job.yaml:3: snapshot.keep is already set on line 2",
		"snapshot:\n  keep: many\n":                            "job.yaml:2: snapshot.keep must be a whole number",
		"snapshot:\n  keep: 2.5\n":                             "job.yaml:2: snapshot.keep must be a whole number",
		"snapshot:\n  max_age: 15\n":                           `job.yaml:2: snapshot.max_age is not valid: "15" is not a span of time`,
		"snapshot:\n  max_age: -5m\n":                          "is not a span of time",
		"snapshot:\n  dir: ${PREHEAT_NEVER_SET}\n":             "job.yaml:2: snapshot.dir uses ${PREHEAT_NEVER_SET}, which is not set",
		"snapshot:\n  dir: {{term}}\n":                         "put it in quotes",
		"snapshot:\n  dir: &loop [*loop]\n":                    "job.yaml:2: snapshot.dir is nested more deeply",
		"name: a\nsnapshot:\n  dir: $PATH/x\n":                 "job.yaml:3: snapshot.dir starts with $PATH, which is not replaced; write ${PATH}",
		"name: a\nlogs:\n  paths: [a]\n\n   time: ts\nlock:\n": "job.yaml:5: this is not valid YAML (did not find expected key); check its indentation",
		"name: a\nredis: {url: ${URL}}\nlock:\n":               "job.yaml:2: this is not valid YAML (did not find expected ',' or '}'); put a value that has ${VAR}",
		"name: a\ncache:\n  ttl: 5h\n  key: {{a}}:{{b}}":       "job.yaml:4: this is not valid YAML (did not find expected key); put a value that has ${VAR} or {{term}} in quotes",
		"name: a\nlogs:\n  paths:\u00a0a\n  time: ts\n":        "no-break spaces",
		"snapshot: here\n":                                     "job.yaml:1: expected settings",
		"name: a\n---\nname: b\n":                              "job.yaml:3: a second YAML document",
		"snapshot:\n\tkeep: 2\n":                               "job.yaml:2: this is not valid YAML (found character that cannot start any token); indent with spaces",
	} {
		_, err := snapshotOf(text)
		if _, usage := errors.AsType[*pipeline.UsageError](err); !usage || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want a usage error with %q", text, err, want)
		}
	}
}

func TestSlipsAreExplainedWithoutThePassword(t *testing.T) {
	for text, want := range map[string]string{
		"redis: {url:redis://:s3cr3t@host}":       "job.yaml:1: unknown setting in column 9",
		"mysql: {dsn: app:a,s3cr3t@tcp(host)/db}": "quotes around a value that has commas",
		"redis: {sentinel: {password: *s3cr3t}}":  "starts with * or & in quotes",
		"schedule:\n  cron: */5 * * * *":          "starts with * or & in quotes",
		"snapshot:\n  dir: ${DIR:-s3cr3t}":        "job.yaml:2: snapshot.dir gives ${DIR} a default",
	} {
		if _, err := snapshotOf(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestPathsThatLookLikeTheShells(t *testing.T) {
	t.Setenv("HOME", "/home/sre")
	for dir, want := range map[string]string{"~/snapshots": "/home/sre/snapshots", "~a": "jobs/~a", "$${A:-b}": "jobs/${A:-b}"} {
		if got, err := snapshotOf("snapshot:\n  dir: " + dir); err != nil || got.Dir != want {
			t.Errorf("%s gave %q, %v, want %q", dir, got.Dir, err, want)
		}
	}
}

func TestADecimalCommaIsNoSize(t *testing.T) {
	var size Size
	if err := size.UnmarshalText([]byte("1,5GB")); err == nil {
		t.Errorf("got %d bytes", size)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	t.Setenv("PREHEAT_KEEP", "7")
	t.Setenv("PREHEAT_DIR", "a: #b")
	const clean = "name: a\nsnapshot:\n  dir: ${PREHEAT_DIR}/$${x}\n  keep: ${PREHEAT_KEEP}\n  max_age: 1d12h\nredis:\n  url: ${PREHEAT_NEVER_SET}\n"
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"document marks":  "---\n" + clean + "---\n",
		"empty section":   clean + "lock:\n",
		"quoted variable": strings.Replace(clean, "${PREHEAT_KEEP}", `"${PREHEAT_KEEP}"`, 1),
	} {
		got, err := snapshotOf(text)
		if err != nil || got.Dir != filepath.Join("jobs", "a: #b", "${x}") || got.Keep != 7 || got.MaxAgeFor(0) != 36*time.Hour {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestNameIsSafeInKeysAndPaths(t *testing.T) {
	for name, valid := range map[string]bool{"search-v2.eu_1": true, "a:b": false, "../a": false, "": false, "'{a}'": false} {
		file, err := Parse("job.yaml", []byte("name: "+name))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.Name(); (err == nil) != valid {
			t.Errorf("name %q: %v", name, err)
		}
	}
}
