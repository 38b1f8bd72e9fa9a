package program

import "syscall"

// diesWithUs has a program interrupted if gfxsim is killed, or it would simulate on with nobody waiting.
// The kernel watches the thread that starts the program, which must therefore be locked.
func diesWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
