package trino

import (
	"context"
	"fmt"
	"strings"
	"time"

	"preheat/internal/config"
	"preheat/pipeline"
)

// conditions gives the SQL that a row must meet. The period is written as constants of the column's
// own type, which is the form that lets every connector skip partitions and files.
func (s *Source) conditions(ctx context.Context, span config.Span) ([]string, error) {
	settings, zone := s.logs.Trino, s.logs.Timezone.Location()
	var conditions []string
	if settings.Filter != "" {
		conditions = append(conditions, enclose(settings.Filter))
	}
	if !span.Bounded() {
		return conditions, nil
	}
	var timeType string
	err := s.cluster.query(ctx, fmt.Sprintf("SELECT %s FROM %s\nWHERE false", enclose(settings.Time), settings.Table), func(rows *rows) error {
		types, err := rows.ColumnTypes()
		if err == nil {
			timeType = strings.ToLower(types[0].DatabaseTypeName())
		}
		return s.cluster.explain(ctx, err)
	})
	if err != nil {
		return nil, err
	}
	inSpan := timeCondition(enclose(settings.Time), timeType, span, zone)
	if inSpan == "" {
		return nil, pipeline.Usagef("logs.trino.time (%s) has the type %s; give a timestamp, a date, ISO 8601 text or a number since 1970", settings.Time, timeType)
	}
	conditions = append(conditions, inSpan)
	if settings.Partition != "" {
		conditions = append(conditions, partitionCondition(enclose(settings.Partition), span, zone))
	}
	return conditions, nil
}

const sqlTime = "2006-01-02 15:04:05.999"

// timeCondition returns "" for a type that holds no time.
func timeCondition(column, sqlType string, span config.Span, zone *time.Location) string {
	instant := func(t time.Time) string { return "TIMESTAMP '" + t.UTC().Format(sqlTime) + " UTC'" }
	switch sqlType {
	case "timestamp with time zone":
		return within(column, span, instant)
	case "timestamp":
		return within(column, span, func(t time.Time) string { return "TIMESTAMP '" + t.In(zone).Format(sqlTime) + "'" })
	case "date": // a date stands for its first instant
		return within(column, span, func(t time.Time) string { return dayAfter(t.Add(-1).In(zone)) })
	case "varchar", "char":
		return within("from_iso8601_timestamp(replace(nullif("+column+", ''), ' ', 'T'))", span, instant)
	case "integer", "bigint", "double", "decimal":
		return epochCondition(column, span)
	}
	return ""
}

// epochCondition tells the unit of a number since 1970 by its size, as is done in files.
func epochCondition(column string, span config.Span) string {
	var alternatives []string
	least := int64(100_000_000) // 1973
	for unit := time.Second; unit > 0; unit /= 1000 {
		size := fmt.Sprintf("%s >= %d", column, least)
		if unit > time.Nanosecond {
			least *= 1000
			size += fmt.Sprintf(" AND %s < %d", column, least)
		}
		alternatives = append(alternatives, size+" AND "+within(column, span, func(t time.Time) string {
			return fmt.Sprint(int64(t.Add(unit-1).Sub(time.Unix(0, 0)) / unit))
		}))
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// partitionCondition keeps each day that the span touches, whether partitions go by the log's zone or by UTC.
func partitionCondition(column string, span config.Span, zone *time.Location) string {
	day := "CAST(" + column + " AS date)"
	var bounds []string
	if first := span.Since; !first.IsZero() {
		bounds = append(bounds, day+" >= "+min(dayOf(first.UTC()), dayOf(first.In(zone))))
	}
	if last := span.Until.Add(-1); !span.Until.IsZero() {
		bounds = append(bounds, day+" <= "+max(dayOf(last.UTC()), dayOf(last.In(zone))))
	}
	return strings.Join(bounds, " AND ")
}

func within(column string, span config.Span, constant func(time.Time) string) string {
	var bounds []string
	if !span.Since.IsZero() {
		bounds = append(bounds, column+" >= "+constant(span.Since))
	}
	if !span.Until.IsZero() {
		bounds = append(bounds, column+" < "+constant(span.Until))
	}
	return strings.Join(bounds, " AND ")
}

func dayOf(t time.Time) string { return "DATE '" + t.Format(time.DateOnly) + "'" }

func dayAfter(t time.Time) string {
	year, month, day := t.Date()
	return dayOf(time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC))
}

// describe words a span to follow "has no rows".
func describe(span config.Span) (text string) {
	if !span.Since.IsZero() {
		text += " from " + span.Since.Format(time.RFC3339)
	}
	if !span.Until.IsZero() {
		text += " before " + span.Until.Format(time.RFC3339)
	}
	return text
}
