package snapshotfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"preheat/pipeline"
)

func sampleBytes(t *testing.T) []byte {
	return must(os.ReadFile(write(t, pipeline.SinglePart(), sample(pipeline.SinglePart()))))
}

func TestEveryCutAndEveryFlippedBitIsRefusedAtOpen(t *testing.T) {
	whole := sampleBytes(t)
	must(open(whole))
	for i := range whole {
		damages := [][]byte{whole[:i], whole[i+1:], slices.Delete(slices.Clone(whole), i, i+1)}
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			damages = append(damages, flipped)
		}
		for kind, content := range damages {
			if _, err := open(content); err == nil || !strings.HasPrefix(err.Error(), "the snapshot s.parquet ") {
				t.Fatalf("damage %d at byte %d of %d: error %v", kind, i, len(whole), err)
			}
		}
	}
}

func TestDamageAfterOpenIsAnErrorAndNotTheEnd(t *testing.T) {
	path := write(t, pipeline.SinglePart(), numbered(0, 3000, []byte("value")))
	file := must(os.OpenFile(path, os.O_RDWR, 0))
	defer file.Close()
	size := must(file.Stat()).Size()
	reader := must(NewReader(t.Context(), path, file, size))
	if err := file.Truncate(size / 2); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Collect(reader.Entries(t.Context())); !errors.Is(err, ErrDamaged) || errors.Is(err, io.EOF) {
		t.Errorf("error %v", err)
	}
}

func TestTheManifestIsReadFromTheEndAlone(t *testing.T) {
	whole := must(os.ReadFile(write(t, pipeline.SinglePart(), numbered(0, 3000, []byte("value")))))
	want := must(open(whole)).Manifest()
	clear(whole[:len(whole)/2])
	if got, err := ReadManifest("s", bytes.NewReader(whole), int64(len(whole))); err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ReadManifest("s", bytes.NewReader(whole), int64(len(whole)-1)); !errors.Is(err, ErrDamaged) {
		t.Errorf("a file that is cut short gives %v", err)
	}
}

// resealed gives content the digest that is right for it.
func resealed(content []byte) []byte {
	offset := must(findManifest(bytes.NewReader(content), int64(len(content)))).digestOffset
	copy(content[offset:], blankDigest)
	copy(content[offset:], Digest(content))
	return content
}

func TestSoundFilesThatAreNoSnapshotsAreRefused(t *testing.T) {
	other := func(options ...parquet.WriterOption) []byte {
		var content bytes.Buffer
		if err := parquet.Write(&content, []struct{ Rank int64 }{{1}}, options...); err != nil {
			t.Fatal(err)
		}
		return content.Bytes()
	}
	edited := func(from, to string) []byte { return bytes.Replace(sampleBytes(t), []byte(from), []byte(to), 1) }
	manifest := manifestFor(pipeline.SinglePart(), 1)
	manifest.Format, manifest.Digest = Format, blankDigest

	for want, content := range map[string][]byte{
		"is no Parquet file": []byte("rank,term\n1,shoes\n"),
		"has no manifest":    other(),
		"has format version 2, and this preheat reads up to version 1; upgrade": edited(`{"format":1,"digest"`, `{"format":2,"sha256"`),
		"it has 5 rows, and its manifest says 6":                                resealed(edited(`"entries":5`, `"entries":6`)),
		"its columns are not those of a snapshot":                               resealed(other(parquet.KeyValueMetadata(manifestKey, string(must(json.Marshal(manifest)))))),
	} {
		if _, err := open(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
