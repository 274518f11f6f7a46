package job

import (
	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/encode"
	"preheat/sources/logs"
	"preheat/sources/trino"
)

// TermSource returns what counts the logs that the settings name. bounds may be zero.
func TermSource(settings config.Logs, selection config.Select, bounds config.Span, observer pipeline.Observer) (pipeline.TermSource, error) {
	if settings.Trino != nil {
		return trino.New(settings, selection, bounds, observer)
	}
	return logs.New(settings, selection, bounds, observer), nil
}

// Counting returns the sections that say what is counted and what is selected.
func (j *Job) Counting() (config.Logs, config.Select, error) {
	settings, err := j.File.Logs()
	if err != nil {
		return config.Logs{}, config.Select{}, err
	}
	// A key that names a missing part is better refused before an hour of counting.
	if err := encode.New(j.Cache.Format()).CheckShape(ShapeOf(settings)); err != nil {
		return config.Logs{}, config.Select{}, err
	}
	selection, err := j.File.Select()
	return settings, selection, err
}

// ShapeOf names the parts of the terms that the settings give, from files or from Trino.
func ShapeOf(settings config.Logs) pipeline.Shape {
	if settings.Trino != nil {
		settings.Term = settings.Trino.Term
	}
	return settings.Shape()
}
