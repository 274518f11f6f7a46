package count

import "golang.org/x/sys/unix"

// mapMemory asks for huge pages: tables are probed at random, and small pages cost a fault and a TLB miss each.
func mapMemory(bytes int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	}
	return memory, err
}
