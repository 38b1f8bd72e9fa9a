//go:build !amd64

package prefetch

func span(*byte, uintptr) {}

func one(*byte) {}

func rows(*byte, uint64, uintptr, uintptr) {}
