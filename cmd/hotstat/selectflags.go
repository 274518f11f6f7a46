package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/config"
	"preheat/pipeline"
)

// selectFlags are the settings of the `select` section as flags. max_bytes is not among them: it needs the rows.
type selectFlags struct {
	command *cobra.Command
	given   config.Select
}

func addSelectFlags(command *cobra.Command) *selectFlags {
	f := &selectFlags{command: command}
	flags := command.Flags()
	flags.Func("top", "the hot set's `size`: a share of the distinct terms, or a number of terms (default 20%)",
		func(text string) error { return fromText(&f.given.Top, text) })
	flags.Func("coverage", "instead of --top, the fewest terms that make up this `share` of requests",
		func(text string) error { return fromText(&f.given.Coverage, text) })
	flags.Int64Var(&f.given.MinCount, "min-count", 1, "leave out terms with fewer than this `number` of requests")
	return f
}

func (f *selectFlags) settings(file *config.File) (config.Select, error) {
	selection, err := file.Select()
	changed := f.command.Flags().Changed
	switch {
	case err != nil:
		return selection, err
	case changed("top") && changed("coverage"):
		return selection, pipeline.Usagef("--top and --coverage both say how many terms to select; give one of them")
	case changed("coverage") && f.given.Coverage == 0:
		return selection, pipeline.Usagef("--coverage is 0%%; give a share such as 90%%")
	case f.given.MinCount < 1:
		return selection, pipeline.Usagef("--min-count is %d; give 1 or more", f.given.MinCount)
	case changed("top") || changed("coverage"):
		selection.Top, selection.Coverage = f.given.Top, f.given.Coverage
	}
	if changed("min-count") {
		selection.MinCount = f.given.MinCount
	}
	return selection, nil
}
