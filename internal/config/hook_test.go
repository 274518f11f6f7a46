package config

import (
	"testing"
	"time"
)

func TestHookSections(t *testing.T) {
	hook := func(name string, timeout time.Duration, command ...string) Hook {
		return Hook{Name: name, Command: command, Timeout: timeout, Dir: "/jobs"}
	}
	sectionReader[Hook]((*File).OnSuccess).accepts(t, map[string]Hook{
		"on_failure: [page]":                         {Name: "on_success"},
		"on_success: [kill, -HUP, 1]":                hook("on_success", 30*time.Second, "kill", "-HUP", "1"),
		"on_success: ./reload":                       hook("on_success", 30*time.Second, "./reload"),
		"on_success: ['./re load']":                  hook("on_success", 30*time.Second, "./re load"),
		"on_success: {command: [a, b], timeout: 2m}": hook("on_success", 2*time.Minute, "a", "b"),
	})
	read := sectionReader[Hook]((*File).OnFailure)
	read.accepts(t, map[string]Hook{"on_failure: {command: [page]}": hook("on_failure", 30*time.Second, "page")})
	read.refuses(t, map[string]string{
		"on_failure:\n  command: [a]\n  timout: 1s": `job.yaml:3: unknown setting "on_failure.timout"`,
		"on_failure: []":                         "names no program",
		"on_failure: {timeout: 1s}":              "on_failure.command names no program",
		"on_failure: page --token s3cret":        "no shell splits it",
		"on_failure: [[s3cret]]":                 "must be a list",
		"on_failure: {command: [a], timeout: 0}": "on_failure.timeout is 0",
	})
}
