package guess

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"preheat/internal/config"
	"preheat/pipeline"
)

// maxFields is how many fields of a line are tried.
const maxFields = 100

// fields reads each field that has values. For a table it also settles whether there is a header.
func (s *sample) fields(ctx context.Context) ([]Candidate, error) {
	var names []string
	var fields []Candidate
	switch s.settings.Format {
	case config.FormatRegex:
		return nil, nil
	case config.FormatLines:
		names = []string{"line"}
	case config.FormatAccess:
		names = []string{"url", "path"}
	case config.FormatJSON:
		names = s.jsonPaths()
	case config.FormatParquet:
		var err error
		if names, err = parquetColumns(s.settings.Paths[0]); err != nil {
			return nil, err
		}
	default:
		fields = s.columns(ctx)
	}
	for _, name := range names[:min(len(names), maxFields)] {
		fields = append(fields, s.read(ctx, name, nil))
	}
	if fields = slices.DeleteFunc(fields, func(field Candidate) bool { return len(field.values) == 0 }); len(fields) == 0 {
		return nil, pipeline.Usagef("no field of the sample can be read in the format %s; give another --format, or name the field with --term", s.settings.Format)
	}
	return fields, nil
}

// jsonPaths lists the paths of strings and numbers, the commonest first.
func (s *sample) jsonPaths() []string {
	const maxDepth = 8
	counts := map[string]int64{}
	var walk func(prefix string, text []byte, depth int)
	walk = func(prefix string, text []byte, depth int) {
		var members map[string]json.RawMessage
		if depth > maxDepth || json.Unmarshal(text, &members) != nil {
			return
		}
		for key, value := range members {
			switch value[0] {
			case '{':
				walk(prefix+key+".", value, depth+1)
			case '[', 't', 'f', 'n':
			default:
				counts[prefix+key]++
			}
		}
	}
	for _, line := range s.lines {
		walk("", line, 1)
	}
	return commonest(counts)
}

func parquetColumns(path string) (names []string, err error) {
	defer func() {
		// The library panics on some damaged files.
		if cause := recover(); cause != nil || err != nil {
			err = fmt.Errorf("the columns of %s cannot be listed; give one whole Parquet file on this machine, or name the column with --term", path)
		}
	}()
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(source, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	for _, column := range file.Schema().Columns() {
		names = append(names, strings.Join(column, "."))
	}
	return names, nil
}

// columns reads each column with a header and without. The cell that the first reading leaves out would be its name.
func (s *sample) columns(ctx context.Context) []Candidate {
	var headless, named []Candidate
	header := false
	for number := 1; number <= s.maxWidth(); number++ {
		field := strconv.Itoa(number)
		all, below := s.read(ctx, field, new(false)), s.read(ctx, field, new(true))
		if above := len(all.values) - len(below.values); above > 0 && len(below.values) > 0 {
			below.name = all.values[above-1]
			header = header || namesAColumn(below) || len(s.read(ctx, field, nil).values) < len(all.values)
		}
		headless, named = append(headless, all), append(named, below)
	}
	if lower, found := underSecondHeader(named); found {
		named, header = lower, true
	}
	if s.settings.Header = &header; !header {
		return headless
	}
	for i, column := range named {
		if column.name != column.Field && slices.Equal(s.read(ctx, column.name, &header).values, column.values) {
			named[i].Field = column.name
		}
	}
	return named
}

// underSecondHeader names each column by its first value, as in a spreadsheet whose top row only groups the columns.
// One such name could be a term by chance, so it takes two.
func underSecondHeader(columns []Candidate) (lower []Candidate, found bool) {
	names := 0
	for _, column := range columns {
		if len(column.values) > 1 {
			if column.name, column.values = column.values[0], column.values[1:]; namesAColumn(column) {
				names++
			}
		}
		lower = append(lower, column)
	}
	return lower, names >= 2
}

// namesAColumn knows a header above columns of words, which looks like any other row.
func namesAColumn(column Candidate) bool {
	return (meaningOf(column.name) != unknown || isTimeName(column.name)) && len(column.name) > 1 && !strings.Contains(column.name, " ") &&
		!slices.Contains(column.values, column.name) || column.name == "q"
}

// maxWidth is at least the number of columns.
func (s *sample) maxWidth() (width int) {
	for _, line := range s.lines[:min(len(s.lines), 50)] {
		for _, delimiter := range []byte{'\t', ',', ';', '|', byte(s.settings.Delimiter)} {
			width = max(width, bytes.Count(line, []byte{delimiter})+1)
		}
	}
	return min(width, maxFields)
}
