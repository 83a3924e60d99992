package body

import "golang.org/x/sys/unix"

// isInMemory reports whether files in a folder would count against a container's memory, unseen by our budget.
func isInMemory(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}
