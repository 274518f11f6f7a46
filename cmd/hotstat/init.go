package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/cli"
)

func initCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "init"} }
