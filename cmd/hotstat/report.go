package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/cli"
)

func reportCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "report"} }
