//go:build heavy

package trino

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"preheat/internal/config"
	"preheat/internal/testserver"
	"preheat/pipeline/count"
)

type fixture struct{ *testserver.Trino }

func TestOnACluster(t *testing.T) {
	f := fixture{testserver.StartTrino(t, 768)}
	t.Run("the hot set equals a local count", f.equalsLocalCount)
	t.Run("the period", f.period)
	t.Run("the wire", f.wire)
	t.Run("faults", f.faults)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func top(percent count.Share) config.Select {
	return config.Select{Top: config.Top{Share: percent * count.Percent}}
}

// table makes an external table of tab-separated files, by their paths in the folder that it returns.
func (f fixture) table(t *testing.T, name, columns, properties string, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for path, content := range files {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f.Exec(t, fmt.Sprintf(`CREATE TABLE %s (%s) WITH (format = 'TEXTFILE', textfile_field_separator = U&'\0009', null_format = '', external_location = 'file://%s' %s)`,
		name, columns, dir, properties))
	return dir
}
