//go:build heavy

package bench

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"preheat/bench/workload"
	"preheat/internal/objectstore"
	"preheat/internal/testbinary"
	"preheat/internal/testserver"
)

// BenchmarkObjects counts the same lines in few and in many files: from S3, from S3 with 20 ms added to each reply, and from a folder.
func BenchmarkObjects(b *testing.B) {
	server := testserver.StartS3(b)
	distant := testserver.StartProxy(b, server.Addr)
	distant.Delay(b, 20*time.Millisecond)
	for _, files := range []int{4, 1000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			folder := logsInParts(b, workload.Workload{Seed: 11, Requests: 4_000_000, Phrases: 2_000_000}, files)
			url, top := uploadFolder(b, server, folder), agreeingTops(b)
			through := func(addr string) func() { return func() { b.Setenv("AWS_ENDPOINT_URL", "http://"+addr) } }
			compare(b,
				contender{name: "folder", run: top("--term", "term", folder)},
				contender{name: "s3", prepare: through(server.Addr), run: top("--term", "term", url)},
				contender{name: "distant", prepare: through(distant.Addr), run: top("--term", "term", url)},
			)
		})
	}
}

// agreeingTops makes runs of `hotstat top` that must all print the same.
func agreeingTops(b *testing.B) func(args ...string) func() int64 {
	hotstat, agreed := testbinary.Path(b, "hotstat"), ""
	return func(args ...string) func() int64 {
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
}

// logsInParts fills a folder with TSV logs that together are as large as a workload.
func logsInParts(b *testing.B, whole workload.Workload, parts int) (folder string) {
	folder = b.TempDir()
	share := whole
	share.Requests /= parts
	for part := range parts {
		share.Seed++
		file, err := os.Create(filepath.Join(folder, fmt.Sprint("part", part, ".tsv")))
		if err != nil {
			b.Fatal(err)
		}
		buffered := bufio.NewWriter(file)
		if err := errors.Join(share.WriteLog(buffered, workload.TSV), buffered.Flush(), file.Close()); err != nil {
			b.Fatal(err)
		}
	}
	return folder
}

func uploadFolder(b *testing.B, server *testserver.S3, folder string) (url string) {
	server.Setenv(b)
	client, err := objectstore.Connect(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	url = server.URL(b.Name() + "/")
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return upload(b, client, url+name, filepath.Join(folder, name))
	})
	if err != nil {
		b.Fatal(err)
	}
	return url
}

func upload(b *testing.B, client *objectstore.Client, url, path string) error {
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
