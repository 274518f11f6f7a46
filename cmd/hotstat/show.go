package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/cli"
)

func showCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "show"} }
