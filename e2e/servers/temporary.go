package servers

import (
	"os"
	"syscall"
)

// KeepFilesInMemory puts the temporary files of this process and its children in shared memory, if TMPDIR is unset and
// there is room. The tests make and sync very many small files, on which a disk spends a sixth of their time.
func KeepFilesInMemory() error {
	const folder, needed = "/dev/shm", 8 << 30
	var disk syscall.Statfs_t
	exists := syscall.Statfs(folder, &disk) == nil
	if os.Getenv("TMPDIR") != "" || !exists {
		return nil
	}
	const noExec = 8 // Linux's ST_NOEXEC. The tests' own programs are built there.
	if disk.Flags&noExec != 0 || disk.Bavail*uint64(disk.Bsize) < needed {
		return nil
	}
	return os.Setenv("TMPDIR", folder)
}
