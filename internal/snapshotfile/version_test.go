package snapshotfile

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"preheat/pipeline"
)

// The file is never written again: it stands for the snapshots that users already have.
func TestFormatVersion1StillOpensWhole(t *testing.T) {
	shape := pipeline.Shape{"tenant", "q"}
	reader := openPath("../../testdata/snapshots/format-1.parquet")
	want := manifestFor(shape, 5)
	want.Format, want.Digest = 1, reader.Manifest().Digest
	if diff := cmp.Diff(want, reader.Manifest()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(sample(shape), must(pipeline.Collect(reader.Entries(t.Context())))); diff != "" {
		t.Error(diff)
	}
}
