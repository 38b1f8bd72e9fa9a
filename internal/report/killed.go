package report

import (
	"os"
	"path/filepath"
	"syscall"
)

// A process that is killed cannot say so in run.json. But the system then drops its locks, and a reader can see that.

// takeLock does nothing on a file system that has no locks.
func (w *Writer) takeLock() {
	name := tables[traceJSON].name
	w.lock, _ = os.OpenFile(filepath.Join(w.dir, name), os.O_RDWR, 0)
	if w.lock != nil && syscall.Flock(int(w.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		w.run.Lock = name
	}
}

func (w *Writer) dropLock() {
	if w.lock != nil {
		_ = w.lock.Close() // nothing was written through it
		w.lock = nil
	}
}

// MarkKilled makes a run Failed if it says that it is running, but its process is gone.
// It leaves any other directory as it is, and so one that it cannot write.
func MarkKilled(dir string) {
	run, err := ReadRun(dir)
	if err != nil || run.Lock != tables[traceJSON].name {
		return
	}
	lock, err := os.Open(filepath.Join(dir, run.Lock))
	if err != nil {
		return
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = Abandon(dir, Failed, "the process was killed before it could end the run, as by SIGKILL or for want of memory")
	}
}
