//go:build heavy

package snapshotfile

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"preheat/internal/testserver"
	"preheat/pipeline"
)

func TestDuckDBReadsSnapshots(t *testing.T) {
	single := write(t, pipeline.SinglePart(), sample(pipeline.SinglePart()))
	shape := pipeline.Shape{"tenant", "key"}
	named := write(t, shape, sample(shape))
	large := write(t, pipeline.SinglePart(), numbered(0, 50_000, bytes.Repeat([]byte("x"), 1000)))

	for _, c := range []struct{ path, query, want string }{
		{single, "SELECT * FROM FILE", `rank|term|requests|state|key|value|reason
1|café|90|found|search:café|[{\x22id\x22:1}]|
2|blank|8|found|search:blank||
3|gone|8|empty|search:gone|NULL|
4|bytes|2|found|search:bytes|\x00\xFF|
5|12abc|1|rejected||NULL|not an integer`},
		{named, "SELECT term.*, decode(value) AS value FROM FILE WHERE term.key = 'café'", "tenant|key|value\n" + `7|café|[{"id":1}]`},
		{single, `SELECT contains(decode(value), '"job":"search"') AS job FROM parquet_kv_metadata(FILE) WHERE key = 'preheat.manifest'`, "job\ntrue"},
		{large, "SELECT count(DISTINCT key) AS keys, sum(octet_length(value)) AS bytes FROM FILE", "keys|bytes\n50000|50000000"},
		{large, "SELECT rank FROM FILE WHERE term = 'term 49000' OR rank = 7 ORDER BY rank", "rank\n7\n49001"},
	} {
		query := strings.ReplaceAll(c.query, "FILE", "'"+c.path+"'")
		duckdb := exec.Command(testserver.Program(t, "duckdb", "duckdb"), "-list", "-nullvalue", "NULL", "-c", "SET autoinstall_known_extensions = false; "+query)
		output, err := duckdb.CombinedOutput()
		if diff := cmp.Diff(c.want, strings.TrimSpace(string(output))); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", c.query, err, diff)
		}
	}
}
