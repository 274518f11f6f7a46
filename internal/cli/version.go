package cli

import "runtime/debug"

// version is set by the Makefile from `git describe`.
var version string

// Version names the source that this binary was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
