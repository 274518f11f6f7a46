//go:build !linux

package logs

import "os"

func widenPipe(*os.File) {}
