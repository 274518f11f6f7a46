package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"preheat/pipeline/forecast"
)

// WriteText writes the forecast for a terminal.
func WriteText(out io.Writer, report *forecast.Report) error {
	const termsShown = 5
	v := view{report}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", v.Verdict)
	fmt.Fprintf(&text, "hit ratio  %s of later requests: the forecast\n", percent(v.HitRatio))
	fmt.Fprintf(&text, "coverage   %s of earlier requests, which chose the hot set\n", percent(v.Coverage))
	fmt.Fprintf(&text, "earlier    %s\nlater      %s\n", v.Earlier(), v.Later())

	section := func(heading string, body table) {
		if heading != "" {
			fmt.Fprintf(&text, "\n%s\n", heading)
		}
		body.writeTo(&text)
	}
	terms := func(heading string, list table) {
		list.Rows = list.Rows[:min(len(list.Rows), termsShown)]
		section(heading, list)
	}
	section(v.Method(), v.Sizes())
	section(v.NoKeyNote(), table{})
	if v.Restart != nil {
		section("After a restart. "+v.RestartNote(), v.Policies())
	}
	terms("The hottest terms.", v.HottestTerms())
	if stored := v.Stored; stored != nil {
		section(v.SnapshotNote(), table{})
		if stored.Expiries != nil {
			fmt.Fprintln(&text, v.ExpiryNote())
		}
		if len(stored.HottestEmpty) > 0 {
			terms("The hottest terms that found nothing.", v.EmptyTerms())
		}
	}
	if len(v.LeftOut) > 0 {
		fmt.Fprintf(&text, "\nLeft out.\n  %s\n", strings.Join(v.LeftOut, "\n  "))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// writeTo puts a column of terms last, where its width cannot upset the others.
func (t table) writeTo(text *strings.Builder) {
	if len(t.Rows) == 0 {
		return
	}
	columns := tabwriter.NewWriter(text, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, line := range append([]row{{Cells: t.Head}}, t.Rows...) {
		cells, last := slices.Clone(line.Cells), ""
		if t.Wide > 0 {
			last = "  " + cells[t.Wide]
			cells = slices.Delete(cells, t.Wide, t.Wide+1)
		}
		if line.Chosen {
			last = "  <- selected"
		}
		fmt.Fprintf(columns, "%s\t%s\n", strings.Join(cells, "\t"), last)
	}
	_ = columns.Flush() // A strings.Builder never fails.
}
