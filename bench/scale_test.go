//go:build heavy

package bench

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"preheat/bench/workload"
	"preheat/internal/objectstore"
	"preheat/internal/testbinary"
	"preheat/internal/testserver"
)

const scaleHosts = 4

// BenchmarkScale finds the hot set of the same logs in each of the ways that docs/scale.md describes.
// Hosts, object store and cluster all share this machine, so the times compare the work that each way takes.
func BenchmarkScale(b *testing.B) {
	hotstat, counts := testbinary.Path(b, "hotstat"), b.TempDir()
	folder, logs := logsOfHosts(b)
	url := uploadLogs(b, logs)
	cluster := testserver.StartTrino(b, 2048)
	cluster.Exec(b, `CREATE TABLE requests (ts varchar, who varchar, term varchar, status varchar) WITH (format = 'TEXTFILE',
		textfile_field_separator = U&'\0009', skip_header_line_count = 1, external_location = 'file://`+folder+`')`)
	config := filepath.Join(b.TempDir(), "preheat.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, "logs: {trino: {dsn: %q, table: requests, term: term}}", cluster.DSN()), 0o600); err != nil {
		b.Fatal(err)
	}

	var agreed string
	top := func(args ...string) func() int64 {
		return func() int64 {
			output, command := sha256.New(), exec.Command(hotstat, append([]string{"top"}, args...)...)
			command.Stdout = output
			peak := execute(b, command)
			if sum := string(output.Sum(nil)); agreed == "" {
				agreed = sum
			} else if sum != agreed {
				b.Fatalf("%s prints another hot set", command)
			}
			return peak
		}
	}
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

// logsOfHosts fills a folder with one log for each host, together as large as the reference workload.
func logsOfHosts(b *testing.B) (folder string, logs []string) {
	folder = b.TempDir()
	share := workload.Reference
	share.Requests /= scaleHosts
	for host := range scaleHosts {
		share.Seed++
		logs = append(logs, filepath.Join(folder, fmt.Sprint("host", host, ".tsv")))
		if err := os.Link(share.Log(b, workload.TSV), logs[host]); err != nil {
			b.Fatal(err)
		}
	}
	return folder, logs
}

func uploadLogs(b *testing.B, logs []string) (url string) {
	server := testserver.StartS3(b)
	server.Setenv(b)
	client, err := objectstore.Connect(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	url = server.URL("logs/")
	for _, path := range logs {
		if err := uploadLog(b, client, url+filepath.Base(path), path); err != nil {
			b.Fatal(err)
		}
	}
	return url
}

func uploadLog(b *testing.B, client *objectstore.Client, url, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return client.Upload(b.Context(), url, file, info.Size())
}
