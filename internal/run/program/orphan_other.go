//go:build !linux

package program

import "syscall"

func diesWithUs() *syscall.SysProcAttr { return nil }
