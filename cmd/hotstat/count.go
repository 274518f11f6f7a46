package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/cli"
)

func countCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "count"} }
