package config

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"preheat/pipeline"
)

// A sectionReader checks what one of File's methods makes of a config at /jobs/job.yaml.
type sectionReader[S any] func(*File) (S, error)

func (read sectionReader[S]) from(text string) (section S, err error) {
	file, err := Parse("/jobs/job.yaml", []byte(text))
	if err != nil {
		return section, err
	}
	return read(file)
}

func (read sectionReader[S]) accepts(t *testing.T, sections map[string]S) {
	t.Helper()
	for text, want := range sections {
		if got, err := read.from(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func (read sectionReader[S]) refuses(t *testing.T, messages map[string]string) {
	t.Helper()
	for text, want := range messages {
		_, err := read.from(text)
		if _, usage := errors.AsType[*pipeline.UsageError](err); !usage || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want a usage error with %q", text, err, want)
		}
	}
}

func TestScheduleSection(t *testing.T) {
	read := sectionReader[Schedule]((*File).Schedule)
	for text, want := range map[string][2]string{
		"":                              {"", "UTC"},
		"schedule: {cron: ' @daily  '}": {"@daily", "UTC"},
		"schedule: {cron: '@daily', timezone: Asia/Tokyo}": {"@daily", "Asia/Tokyo"},
	} {
		if got, err := read.from(text); err != nil || [2]string{got.Cron, got.Location.String()} != want {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	read.refuses(t, map[string]string{
		"schedule: {timezone: UTC}":                       "has no cron",
		"schedule: {cron: '@daily', timezone: Mars/Base}": `job.yaml:1: schedule.timezone is "Mars/Base"`,
		"schedule: {cron: '@daily', timezone: Local}":     "name a zone",
		"schedule: {cron: '@daily', timezone: ''}":        "name a zone",
	})
}
