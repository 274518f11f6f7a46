package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"

	"preheat/internal/config"
	"preheat/internal/objectstore"
	"preheat/internal/savedcounts"
	"preheat/pipeline"
)

// A parquetLog hands out row groups. A row stands for a line.
type parquetLog struct {
	scan    *scan
	input   *input
	source  *watchedSource
	groups  []parquet.RowGroup
	layout  *layout
	columns []parquet.LeafColumn
	taken   atomic.Int64
}

// isParquet knows the magic number, and the first byte of the page header that follows it.
func isParquet(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1\x15")) }

func (s *scan) openParquet(ctx context.Context, in *input) (openLog, error) {
	if in.openAt == nil {
		return nil, pipeline.Usagef("Parquet cannot be read from a pipe; name the file")
	}
	source, err := in.openAt(ctx)
	if err != nil {
		return nil, err
	}
	log := &parquetLog{scan: s, input: in, source: &watchedSource{readerAtCloser: source}}
	if err := log.readFooter(); err != nil {
		log.close()
		return nil, err
	}
	return log, nil
}

// A watchedSource remembers a failure to read, which the library does not tell from damage.
type watchedSource struct {
	readerAtCloser
	failure atomic.Pointer[error]
}

func (s *watchedSource) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := s.readerAtCloser.ReadAt(buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		s.failure.Store(&err)
	}
	return n, err
}

func (p *parquetLog) damaged(cause error) error {
	if failure := p.source.failure.Load(); failure != nil {
		return *failure
	}
	// The cause is not wrapped: the library ends a short column with a plain io.EOF.
	return fmt.Errorf("it is damaged, or is not Parquet (%s); copy it again, or leave it out", cause.Error())
}

// recoverDamage is deferred around the library, which panics on some damaged files.
func (p *parquetLog) recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = p.damaged(fmt.Errorf("%v", cause))
	}
}

func (p *parquetLog) readFooter() (err error) {
	defer p.recoverDamage(&err)
	readBytes := chunkBytes
	if objectstore.IsURL(p.input.name) {
		readBytes = 4 << 20 // Each read is a round trip.
	}
	file, err := parquet.OpenFile(p.source, p.input.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readBytes))
	if err != nil {
		return p.damaged(err)
	}
	history, err := savedcounts.HistoryOf(file)
	if err != nil {
		return p.damaged(err)
	}
	paths := file.Schema().Columns()
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.Join(path, ".")
	}
	switch format := p.scan.settings.Format; {
	case history != nil:
		p.layout, err = p.scan.savedLayout(*history, names)
	case format == "" || format == config.FormatParquet:
		p.layout, err = p.scan.newLayout(fieldDefaults{term: pipeline.DefaultPart})
	default:
		err = pipeline.Usagef("it is a Parquet file, and logs.format (--format) is %s; set that to parquet, or leave the file out", format)
	}
	if err != nil {
		return err
	}
	for i, field := range p.layout.fields {
		index, err := findColumn(field, names)
		if err != nil {
			return err
		}
		column, _ := file.Schema().Lookup(paths[index]...)
		if column.MaxRepetitionLevel > 0 {
			return pipeline.Usagef("the column %q holds lists; name one with a single value in each row", field)
		}
		p.columns = append(p.columns, column)
		p.layout.typedTime = p.layout.typedTime || i == p.layout.time && isTime(column.Node.Type())
	}
	p.groups = file.RowGroups()
	return nil
}

func (p *parquetLog) feed(ctx context.Context, w *worker) error {
	w.begin(p.input, p.layout)
	for {
		number := int(p.taken.Add(1) - 1)
		if number >= len(p.groups) {
			return nil
		}
		if err := p.readGroup(ctx, w, number); errors.Is(err, errEnough) || w.sink.err() != nil {
			return err
		} else if err != nil {
			return p.input.explain(err)
		}
		p.scan.task.Add(p.input.size / int64(len(p.groups)))
	}
}

func (p *parquetLog) readGroup(ctx context.Context, w *worker, number int) (err error) {
	defer p.recoverDamage(&err)
	group := p.groups[number]
	cursors := make([]*columnCursor, len(p.columns))
	for i, column := range p.columns {
		cursors[i] = newColumnCursor(group.ColumnChunks()[column.ColumnIndex], column.Node.Type())
		defer cursors[i].close()
	}
	rows, shown := int(group.NumRows()), 0
	p.input.lines.set(number, rows)
	for row := range rows {
		for i, cursor := range cursors {
			if w.values[i], err = cursor.next(); err != nil {
				return p.damaged(err)
			}
		}
		if why := w.take(); why != nil {
			if errors.Is(why, errEnough) {
				return why
			}
			record := p.describeRow(w)
			if w.reject(record, why) && shown < maxShown {
				shown++
				p.scan.evidence.addMalformed(place{input: p.input, piece: number, line: row}, record, why)
			}
		}
		if row%(64<<10) == 0 {
			if err := cmp.Or(w.sink.err(), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// describeRow writes the wanted values of a row as one line.
func (p *parquetLog) describeRow(w *worker) []byte {
	const maxValueBytes = 256
	line := w.buffer[:0]
	for i, value := range w.values {
		value, _, _ = bytes.Cut(value[:min(len(value), maxValueBytes)], []byte{'\n'})
		line = append(append(append(append(line, p.layout.fields[i]...), '='), value...), ' ')
	}
	return line
}

func (p *parquetLog) close() { _ = p.source.Close() }
