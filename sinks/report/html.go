package report

import (
	"embed"
	"html/template"
	"io"

	"preheat/pipeline/forecast"
)

//go:embed page.html page.css
var pageFiles embed.FS

// WriteHTML writes the forecast as a page.
func WriteHTML(out io.Writer, report *forecast.Report) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"percent": percent, "number": number[int], "size": size, "fromTop": fromTop,
	}).ParseFS(pageFiles, "*")
	if err != nil {
		return err
	}
	return page.Execute(out, view{report})
}
