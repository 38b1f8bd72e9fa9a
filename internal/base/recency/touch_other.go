//go:build !amd64

package recency

// No other host has those features, so neither is called.

func touchEachAVX512(*uint64, *uint8, *uint64, uintptr, int) uint64 { return 0 }
func touchEachAVX2(*uint64, *uint8, *uint64, uintptr, int) uint64   { return 0 }
