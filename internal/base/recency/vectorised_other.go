//go:build !amd64

package recency

var vectorised = false

func touchEach(*uint64, *uint8, *uint64, uintptr, int) uint64 { panic("recency: no vector routine") }
