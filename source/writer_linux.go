package source

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting reports whether some program has yet to close the file: Linux
// then refuses a read lease. It tells only the file's owner and root.
func openForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() // which gives the lease back
	var fs unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &fs) != nil || fs.Type == unix.NFS_SUPER_MAGIC || uint32(fs.Type) == unix.SMB2_SUPER_MAGIC || uint32(fs.Type) == unix.CIFS_SUPER_MAGIC {
		return false // these refuse leases for other reasons too
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
