//go:build !amd64

package prefetch

func span(*byte, uintptr) {}
