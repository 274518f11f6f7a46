// Command hotstat finds the hot terms in query logs and saves their results as a snapshot.
package main

import (
	"os"

	"preheat/internal/cli"
)

func main() {
	app := cli.New("hotstat", "Find the hot terms in query logs, and save their results as a snapshot.")
	os.Exit(app.Run(
		topCommand(app),
		countCommand(app),
		buildCommand(app),
		showCommand(app),
		initCommand(app),
		reportCommand(app),
	))
}
