package logs

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets the writer run ahead of the reader. It does nothing to what is not a pipe.
func widenPipe(file *os.File) { _, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
