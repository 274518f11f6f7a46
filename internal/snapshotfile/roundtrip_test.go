package snapshotfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"preheat/pipeline"
)

func manifestFor(shape pipeline.Shape, entries int) pipeline.Manifest {
	return pipeline.Manifest{
		Job:       "search",
		Source:    "db.example:3306/shop",
		ReadAt:    time.Date(2026, 3, 1, 4, 0, 0, 250e6, time.UTC),
		Shape:     shape,
		ValueType: pipeline.StringValue,
		Settings:  map[string]string{"cache.key": `search:{"format":9,"digest":"` + blankDigest + `"}`},
		Contents:  pipeline.Contents{Entries: int64(entries)},
	}
}

// sample holds every state, and both kinds of value without bytes.
func sample(shape pipeline.Shape) []pipeline.Entry {
	count := func(text string, requests int64) pipeline.Count {
		parts := slices.Repeat([]string{"7"}, len(shape))
		parts[len(parts)-1] = text
		return pipeline.Count{Term: shape.Join(parts...), Requests: requests}
	}
	return []pipeline.Entry{
		{Rank: 1, Count: count("café", 90), State: pipeline.Found, Key: "search:café", Value: []byte(`[{"id":1}]`)},
		{Rank: 2, Count: count("blank", 8), State: pipeline.Found, Key: "search:blank", Value: []byte{}},
		{Rank: 3, Count: count("gone", 8), State: pipeline.Empty, Key: "search:gone"},
		{Rank: 4, Count: count("bytes", 2), State: pipeline.Found, Key: "search:bytes", Value: []byte{0, 0xff}},
		{Rank: 5, Count: count("12abc", 1), State: pipeline.Rejected, Reason: "not an integer"},
	}
}

func numbered(from, n int, value []byte) []pipeline.Entry {
	entries := make([]pipeline.Entry, n)
	for i := range entries {
		term := fmt.Sprint("term ", from+i)
		entries[i] = pipeline.Entry{Rank: int64(from + i + 1), State: pipeline.Found, Key: "search:" + term, Value: value}
		entries[i].Count = pipeline.Count{Term: pipeline.Term(term), Requests: 3}
	}
	return entries
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write makes a snapshot of batches and returns its path.
func write(t testing.TB, shape pipeline.Shape, batches ...[]pipeline.Entry) string {
	t.Helper()
	file := must(os.Create(filepath.Join(t.TempDir(), "s.parquet")))
	defer file.Close()
	writer, entries := NewWriter(file, shape), 0
	for _, batch := range batches {
		if err := writer.Append(batch); err != nil {
			t.Fatal(err)
		}
		entries += len(batch)
	}
	must(writer.Finish(manifestFor(shape, entries)))
	return file.Name()
}

func open(content []byte) (*Reader, error) {
	return NewReader(context.Background(), "s.parquet", bytes.NewReader(content), int64(len(content)))
}

func openPath(path string) *Reader { return must(open(must(os.ReadFile(path)))) }

func TestAnyEntriesComeBackAsWritten(t *testing.T) {
	shapes := []pipeline.Shape{pipeline.SinglePart(), {"q"}, {"value", "key", "a b"}}
	rapid.Check(t, func(r *rapid.T) {
		shape := rapid.SampledFrom(shapes).Draw(r, "shape")
		part := rapid.StringOf(rapid.RuneFrom([]rune("\x00aé")))
		want := rapid.SliceOf(rapid.Custom(func(r *rapid.T) pipeline.Entry {
			return pipeline.Entry{
				Rank:   rapid.Int64().Draw(r, "rank"),
				Count:  pipeline.Count{Term: shape.Join(rapid.SliceOfN(part, len(shape), len(shape)).Draw(r, "parts")...), Requests: rapid.Int64().Draw(r, "requests")},
				State:  rapid.SampledFrom([]pipeline.State{pipeline.Found, pipeline.Empty, pipeline.Rejected}).Draw(r, "state"),
				Key:    part.Draw(r, "key"),
				Value:  rapid.SampledFrom([][]byte{nil, {}, {0}, []byte("some rows")}).Draw(r, "value"),
				Reason: part.Draw(r, "reason"),
			}
		})).Draw(r, "entries")
		path := write(t, shape, slices.Collect(slices.Chunk(want, rapid.IntRange(1, 9).Draw(r, "batch")))...)
		got := must(pipeline.Collect(openPath(path).Entries(t.Context())))
		if len(got)+len(want) > 0 && !reflect.DeepEqual(want, got) {
			r.Fatal(cmp.Diff(want, got))
		}
	})
}

func TestManifestComesBackWithFormatAndDigest(t *testing.T) {
	got := openPath(write(t, pipeline.SinglePart(), sample(pipeline.SinglePart()))).Manifest()
	want := manifestFor(pipeline.SinglePart(), 5)
	want.Format, want.Digest = 1, got.Digest
	if diff := cmp.Diff(want, got); diff != "" || got.Digest == blankDigest {
		t.Errorf("digest %s\n%s", got.Digest, diff)
	}
}

func TestBatchesAndRowGroupsAreBounded(t *testing.T) {
	large := bytes.Repeat([]byte("x"), 500_000)
	want := slices.Concat(numbered(0, 2500, []byte("small")), numbered(2500, 150, large), numbered(2650, 1200, nil))
	reader := openPath(write(t, pipeline.SinglePart(), slices.Collect(slices.Chunk(want, 777))...))
	if groups := len(reader.parquet.RowGroups()); groups != 9 {
		t.Errorf("75 MB went into %d row groups, want 9", groups)
	}
	var got []pipeline.Entry
	for batch, err := range reader.Entries(t.Context()) {
		size := 0
		for _, entry := range batch {
			size += len(entry.Value)
		}
		if err != nil || len(batch) > pageEntries || size > pageBytes+len(large) {
			t.Fatalf("a batch of %d entries and %d bytes, error %v", len(batch), size, err)
		}
		got = append(got, batch...)
	}
	if !slices.EqualFunc(want, got, func(a, b pipeline.Entry) bool {
		return a.Rank == b.Rank && a.Count == b.Count && a.Key == b.Key && bytes.Equal(a.Value, b.Value)
	}) {
		t.Error("the entries differ")
	}
}

func TestAppendingToAValueSparesItsNeighbour(t *testing.T) {
	got := must(pipeline.Collect(openPath(write(t, pipeline.SinglePart(), numbered(0, 2, []byte("ab")))).Entries(t.Context())))
	if grown := append(got[0].Value, 'X'); string(grown) != "abX" || string(got[1].Value) != "ab" {
		t.Errorf("values %q and %q", grown, got[1].Value)
	}
}

func TestEntriesStopWithTheContext(t *testing.T) {
	reader := openPath(write(t, pipeline.SinglePart(), numbered(0, 3000, nil)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range reader.Entries(ctx) {
		errs = append(errs, err)
		cancel()
	}
	if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("errors %v, want one batch and then the cancellation", errs)
	}
}

func TestFinishRefusesAManifestOfOtherEntries(t *testing.T) {
	file := must(os.Create(filepath.Join(t.TempDir(), "s.parquet")))
	defer file.Close()
	if _, err := NewWriter(file, pipeline.SinglePart()).Finish(manifestFor(pipeline.SinglePart(), 1)); err == nil {
		t.Error("a manifest of one entry was accepted for none")
	}
}

func TestThePageIndexHidesNoRow(t *testing.T) {
	group := openPath(write(t, pipeline.SinglePart(), sample(pipeline.SinglePart()))).parquet.RowGroups()[0]
	for _, chunk := range group.ColumnChunks() {
		index, pages := must(chunk.ColumnIndex()), chunk.Pages()
		defer pages.Close()
		page := must(pages.ReadPage())
		lowest, highest, _ := page.Bounds()
		if compare := chunk.Type().Compare; compare(lowest, index.MinValue(0)) < 0 || compare(highest, index.MaxValue(0)) > 0 {
			t.Errorf("column %d holds %q to %q, and is indexed as %q to %q", chunk.Column(), lowest, highest, index.MinValue(0), index.MaxValue(0))
		}
		parquet.Release(page)
	}
}
