package main

import (
	"github.com/spf13/cobra"

	"preheat/internal/cli"
)

func topCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "top"} }
