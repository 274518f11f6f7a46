package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"preheat/internal/cli"
	"preheat/internal/terminal"
	"preheat/pipeline"
)

func initCommand(app *cli.App) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:     "init",
		Short:   "Write a commented config to start from",
		Example: "  hotstat init",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := exampleStarter.render()
			if err != nil {
				return err
			}
			if err := writeConfig(app.ConfigPath, text, force); err != nil {
				return err
			}
			if app.JSON {
				return app.PrintJSON(map[string]string{"config": app.ConfigPath})
			}
			_, err = fmt.Printf("Wrote %s. Change the lines marked EDIT, then run `warmer check`.\n", terminal.Escape(app.ConfigPath))
			return err
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace an existing config")
	return command
}

// writeConfig leaves either the whole text at path or what was there before.
func writeConfig(path string, text []byte, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("making the config's folder: %w", err)
	}
	if replace {
		return renameio.WriteFile(path, text, 0o644)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return pipeline.Usagef("%s already exists; name another file with --config, or replace it with --force", path)
	}
	if err != nil {
		return fmt.Errorf("writing the config: %w", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(fmt.Errorf("writing the config: %w", err), os.Remove(path))
	}
	return nil
}
