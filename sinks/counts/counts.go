// Package counts saves counts by day as a Parquet file, which is a log again.
package counts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/parquet-go/parquet-go"

	"preheat/internal/savedcounts"
	"preheat/pipeline"
	"preheat/pipeline/normalize"
)

// A File is saved counts being written. Nothing is at its path until Publish.
type File struct {
	path    string
	pending *renameio.PendingFile
	shape   pipeline.Shape
	writer  *parquet.GenericWriter[any]
}

// A row group is buffered whole, so these bound the writer's memory.
const (
	groupRows  = 256 << 10
	groupBytes = 8 << 20
)

// Create begins a file for terms of a shape that have been through steps. Discard it when done.
func Create(path string, shape pipeline.Shape, steps []normalize.Step) (*File, error) {
	schema, err := schemaOf(shape)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, shape: shape}
	if !mayReplace(path) {
		return nil, pipeline.Usagef("--out is %s, which exists and does not hold saved counts; name another file, or remove it first", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, f.explain(err)
	}
	if f.pending, err = renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644)); err != nil {
		return nil, f.explain(err)
	}
	f.writer = parquet.NewGenericWriter[any](f.pending, schema, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(groupRows),
		parquet.KeyValueMetadata(savedcounts.MarkKey, savedcounts.Mark(steps)))
	return f, nil
}

// mayReplace keeps a slip such as `--out logs/*` from destroying a log.
func mayReplace(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return true
	}
	if !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	existing, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return false
	}
	_, saved := existing.Lookup(savedcounts.MarkKey)
	return saved
}

// schemaOf goes through a struct, since the library's own groups put their columns in alphabetical order.
func schemaOf(shape pipeline.Shape) (*parquet.Schema, error) {
	var fields []reflect.StructField
	add := func(kind reflect.Type, tag string) {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: kind, Tag: reflect.StructTag(`parquet:"` + tag + `"`)})
	}
	add(reflect.TypeFor[int32](), savedcounts.DayColumn+",date")
	for _, part := range shape {
		if slices.Contains([]string{savedcounts.DayColumn, savedcounts.CountColumn}, strings.ToLower(part)) {
			return nil, pipeline.Usagef("a part of the term is named %s, and saved counts have a column of that name; rename the part", part)
		}
		add(reflect.TypeFor[string](), part)
	}
	add(reflect.TypeFor[int64](), savedcounts.CountColumn)
	return parquet.NewSchema("counts", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface())), nil
}

// Publish writes counts whose terms each begin with a day, as time.DateOnly writes it, and puts the file in place.
func (f *File) Publish(counts pipeline.Stream[pipeline.Count]) error {
	buffered := 0
	for batch, err := range counts {
		if err != nil {
			return err
		}
		size, err := f.write(batch)
		if buffered += size; err == nil && buffered >= groupBytes {
			buffered, err = 0, f.writer.Flush()
		}
		if err != nil {
			return f.explain(err)
		}
	}
	if err := f.writer.Close(); err != nil {
		return f.explain(err)
	}
	if err := f.pending.CloseAtomicallyReplace(); err != nil {
		return f.explain(err)
	}
	return nil
}

func (f *File) write(batch []pipeline.Count) (size int, err error) {
	const secondsInDay = 24 * 60 * 60
	rows := make([]parquet.Row, len(batch))
	values := make([]parquet.Value, 0, len(batch)*(len(f.shape)+2))
	var parts []string
	for i, c := range batch {
		day, err := time.Parse(time.DateOnly, string(c.Term[:len(time.DateOnly)]))
		if err != nil {
			return 0, err
		}
		start := len(values)
		add := func(value parquet.Value) { values = append(values, value.Level(0, 0, len(values)-start)) }
		add(parquet.Int32Value(int32(day.Unix() / secondsInDay)))
		parts = f.shape.Split(parts[:0], c.Term[len(time.DateOnly):])
		for _, part := range parts {
			add(parquet.ByteArrayValue([]byte(part)))
		}
		add(parquet.Int64Value(c.Requests))
		rows[i], size = values[start:], size+len(c.Term)
	}
	_, err = f.writer.WriteRows(rows)
	return size, err
}

// Discard removes the file unless it has been published.
func (f *File) Discard() { _ = f.pending.Cleanup() }

func (f *File) explain(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("saving counts to %s: %w; check that its folder can be written to and has room", f.path, err)
}
