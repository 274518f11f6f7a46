// Command warmer loads snapshots into Redis, once in each scheduled window.
package main

import (
	"os"

	"preheat/internal/cli"
)

func main() {
	app := cli.New("warmer", "Load a snapshot of hot results into Redis, once in each scheduled window.")
	os.Exit(app.Run(
		runCommand(app),
		serveCommand(app),
		statusCommand(app),
		verifyCommand(app),
		checkCommand(app),
		unloadCommand(app),
	))
}
