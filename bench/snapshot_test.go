//go:build heavy

package bench

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"preheat/internal/testbinary"
	"preheat/internal/testserver"
)

const snapshotConfig = `name: sweep
logs: {paths: [terms.log]}
select: {top: 100%%}
mysql: {dsn: %q, table: bodies, where: term, columns: [body]}
snapshot: {dir: %q, keep: 1}
cache: {key: "k:{{term}}", value: scalar, encoding: raw, ttl: 5h}
redis: {url: %q}
`

// BenchmarkSnapshot times the commands that write and read a snapshot, by the size and number of its values and by where it lies.
// "first" is what a load spends on opening and checking it.
func BenchmarkSnapshot(b *testing.B) {
	mysql := testserver.StartMySQL(b, "--innodb-buffer-pool-size=1G", "--group-concat-max-len=1M")
	redis, bucket := testserver.StartRedis(b), testserver.StartS3(b)
	bucket.Setenv(b)
	for _, size := range []struct {
		name    string
		body    string
		entries int
	}{
		{"50B", "LEFT(SHA2(seq, 256), 50)", 300_000},
		{"500KB", `(SELECT LEFT(GROUP_CONCAT('{"id":', seq, ',"title":"', MD5(seq), '"}'), 500000) FROM seq_1_to_10000)`, 1000},
	} {
		b.Run(size.name, func(b *testing.B) {
			database := mysql.NewDatabase(b, "CREATE TABLE bodies (term VARCHAR(64) PRIMARY KEY, body MEDIUMTEXT NOT NULL)")
			database.Run(b, fmt.Sprintf("INSERT INTO bodies SELECT CONCAT('term ', LPAD(seq, 7, '0')), %s FROM seq_1_to_%d", size.body, size.entries))
			for _, entries := range []int{size.entries / 10, size.entries} {
				for _, store := range [][2]string{{"folder", "snapshots"}, {"s3", bucket.URL(fmt.Sprint(size.name, entries))}} {
					b.Run(fmt.Sprint(entries, "/", store[0]), func(b *testing.B) {
						sweepSnapshot(b, fmt.Sprintf(snapshotConfig, database.DSN, store[1], redis.URL()), entries)
					})
				}
			}
		})
	}
}

func sweepSnapshot(b *testing.B, config string, entries int) {
	dir, term := b.TempDir(), func(rank int) string { return fmt.Sprintf("term %07d", rank) }
	var log bytes.Buffer
	for rank := range entries {
		fmt.Fprintln(&log, term(rank+1))
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "terms.log"), log.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "preheat.yaml"), []byte(config), 0o600)); err != nil {
		b.Fatal(err)
	}
	paths := map[string]string{"hotstat": testbinary.Path(b, "hotstat"), "warmer": testbinary.Path(b, "warmer")}
	prints := func(name, want, program string, args ...string) contender {
		return contender{name: name, run: func() int64 {
			var output bytes.Buffer
			command := exec.Command(paths[program], args...)
			command.Dir, command.Stdout = dir, &output
			peak := execute(b, command)
			if !strings.Contains(output.String(), want) {
				b.Fatalf("%s printed %.300q, without %q", command, &output, want)
			}
			return peak
		}}
	}
	compare(b,
		prints("build", fmt.Sprint(entries), "hotstat", "build", "--json"),
		prints("show", fmt.Sprint(entries, " found"), "hotstat", "show"),
		prints("status", fmt.Sprint(entries, " entries"), "warmer", "status"),
		prints("first", fmt.Sprint(" 1 of ", entries), "hotstat", "show", term(1)),
		prints("last", fmt.Sprint(entries, " of ", entries), "hotstat", "show", term(entries)),
		contender{name: "absent", run: func() int64 {
			command := exec.Command(paths["hotstat"], "show", "absent")
			command.Dir = dir
			if output, _ := command.CombinedOutput(); !bytes.Contains(output, []byte("not in the hot set")) {
				b.Fatalf("%s printed %q", command, output)
			}
			return 0
		}},
	)
}
