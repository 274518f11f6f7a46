// Package snapshotfile is what the writer and the reader of snapshots share:
// the Parquet format, its digest, the files' names and the places that hold them.
package snapshotfile

import (
	"bytes"
	"slices"

	"github.com/parquet-go/parquet-go"

	"preheat/pipeline"
)

// Format is the version of the format that this build writes, and the latest that it reads.
const Format = 1

// manifestKey names the manifest among the footer's key-value pairs.
const manifestKey = "preheat.manifest"

// schemaFor gives the columns of a snapshot. Named parts are the fields of a struct,
// so that a part called "key" or "value" meets no other column.
func schemaFor(shape pipeline.Shape) *parquet.Schema {
	text := parquet.Encoded(parquet.String(), &parquet.DeltaLengthByteArray)
	number := parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked)
	term := text
	if !slices.Equal(shape, pipeline.SinglePart()) {
		parts := parquet.Group{}
		for _, name := range shape {
			parts[name] = text
		}
		term = orderedGroup{parts, shape}
	}
	return parquet.NewSchema("snapshot", orderedGroup{
		parquet.Group{
			"rank":     number,
			"term":     term,
			"requests": number,
			"state":    text,
			"key":      text,
			"value":    parquet.Optional(parquet.Encoded(parquet.Leaf(unboundedBytes{parquet.ByteArrayType}), &parquet.DeltaLengthByteArray)),
			"reason":   text,
		},
		[]string{"rank", "term", "requests", "state", "key", "value", "reason"},
	})
}

// columns holds one thing for each leaf column of the schema.
type columns[T any] struct {
	rank                                T
	parts                               []T
	requests, state, key, value, reason T
}

// columnsOf names leaves that are in the schema's order.
func columnsOf[T any](leaves []T) columns[T] {
	rest := leaves[len(leaves)-5:]
	return columns[T]{leaves[0], leaves[1 : len(leaves)-5], rest[0], rest[1], rest[2], rest[3], rest[4]}
}

// An orderedGroup keeps its fields in a given order, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name())
	})
	return fields
}

// unboundedBytes is the type of a column written without bounds. The library would index each of
// its pages as holding only "", and engines that trust the index would skip rows that match a filter.
type unboundedBytes struct{ parquet.Type }

func (t unboundedBytes) NewColumnIndexer(sizeLimit int) parquet.ColumnIndexer {
	return widestBounds{t.Type.NewColumnIndexer(sizeLimit), parquet.ByteArrayValue(bytes.Repeat([]byte{0xff}, sizeLimit))}
}

type widestBounds struct {
	parquet.ColumnIndexer
	highest parquet.Value
}

func (w widestBounds) IndexPage(values, nulls int64, lowest, _ parquet.Value) {
	w.ColumnIndexer.IndexPage(values, nulls, lowest, w.highest)
}
