//go:build heavy

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"preheat/bench/workload"
	"preheat/internal/testbinary"
	"preheat/internal/testserver"
)

const scaleHosts = 4

// BenchmarkScale finds the hot set of the same logs in each of the ways that docs/scale.md describes.
// Hosts, object store and cluster all share this machine, so the times compare the work that each way takes.
func BenchmarkScale(b *testing.B) {
	hotstat, counts := testbinary.Path(b, "hotstat"), b.TempDir()
	folder := logsInParts(b, workload.Reference, scaleHosts)
	logs, _ := filepath.Glob(filepath.Join(folder, "*"))
	url := uploadFolder(b, testserver.StartS3(b), folder)
	cluster := testserver.StartTrino(b, 2048)
	cluster.Exec(b, `CREATE TABLE requests (ts varchar, who varchar, term varchar, status varchar) WITH (format = 'TEXTFILE',
		textfile_field_separator = U&'\0009', skip_header_line_count = 1, external_location = 'file://`+folder+`')`)
	config := filepath.Join(b.TempDir(), "preheat.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, "logs: {trino: {dsn: %q, table: requests, term: term}}", cluster.DSN()), 0o600); err != nil {
		b.Fatal(err)
	}

	top := agreeingTops(b)
	countOnEachHost := func() (peak int64) {
		for i, log := range logs {
			out := filepath.Join(counts, fmt.Sprint("host", i, ".parquet"))
			peak = max(peak, execute(b, exec.Command(hotstat, "count", "--term", "term", "--time", "ts", "--out", out, log)))
		}
		return peak
	}
	compare(b,
		contender{name: "machine", run: top("--term", "term", folder)},
		contender{name: "s3", run: top("--term", "term", url)},
		contender{name: "hosts", run: countOnEachHost},
		contender{name: "merge", run: top("--term", "term", "--weight", "count", counts)},
		contender{name: "trino", run: top("--config", config)},
		// nfkc changes none of these terms, but the cluster cannot know that, and sends them all.
		contender{name: "trino-uncut", run: top("--config", config, "--normalize", "trim,nfkc")},
	)
}
