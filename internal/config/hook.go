package config

import (
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A Hook is the `on_success` or the `on_failure` section: a command as a list, or hookSettings.
type Hook struct {
	// Name is the section's.
	Name string
	// Command is empty when the section is absent.
	Command []string
	Timeout time.Duration
	// Dir is the config's folder.
	Dir string
}

type hookSettings struct {
	Command []string `yaml:"command"`
	Timeout Duration `yaml:"timeout"`
}

// OnSuccess returns the `on_success` section with its defaults.
func (f *File) OnSuccess() (Hook, error) { return f.hook("on_success") }

// OnFailure returns the `on_failure` section with its defaults.
func (f *File) OnFailure() (Hook, error) { return f.hook("on_failure") }

func (f *File) hook(name string) (Hook, error) {
	node := f.find(name)
	if node == nil {
		return Hook{Name: name}, nil
	}
	settings := hookSettings{Timeout: Duration(30 * time.Second)}
	commandPath := name
	if node.Kind == yaml.MappingNode {
		commandPath += ".command"
		if err := f.checkKeys(node, reflect.TypeOf(settings), name+"."); err != nil {
			return Hook{}, err
		}
	}
	if err := f.decode(commandPath, &settings.Command); err != nil {
		return Hook{}, err
	}
	if err := f.decode(name+".timeout", &settings.Timeout); err != nil {
		return Hook{}, err
	}
	// The command is not quoted, since it may hold a token.
	switch {
	case len(settings.Command) == 0 || settings.Command[0] == "":
		return Hook{}, f.invalid(commandPath, "names no program; give a list such as [systemctl, reload, varnish]")
	case f.find(commandPath).Kind == yaml.ScalarNode && strings.ContainsAny(settings.Command[0], " \t\n"):
		return Hook{}, f.invalid(commandPath, "is one string with spaces, but no shell splits it; give a list such as [systemctl, reload, varnish]")
	case settings.Timeout == 0:
		return Hook{}, f.invalid(name+".timeout", "is 0; give a time such as 30s")
	}
	return Hook{Name: name, Command: settings.Command, Timeout: settings.Timeout.Std(), Dir: f.resolve(".")}, nil
}
