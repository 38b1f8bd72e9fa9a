package machine

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Whatever a key accepts, it must write so that it reads back the same.
func FuzzValue(f *testing.F) {
	keys := Keys()
	for i, text := range []string{"8MiB", "8 MB", "1_000", "0x40", "1e3", "2.1GHz", "1.5 µs", "NaN", "-0", "64GB/s", "ring 0-2x4", "GFX90A", "1e400s"} {
		for k := i; k < len(keys); k += 13 {
			f.Add(uint16(k), text)
		}
	}
	f.Fuzz(func(t *testing.T, key uint16, text string) {
		k := keys[int(key)%len(keys)]
		c, err := Load("mi210", k.Name+"="+text)
		if err != nil {
			require.ErrorContains(t, err, k.Name)
			return
		}
		again, err := Load("mi210", k.Name+"="+k.Get(&c))
		require.NoError(t, err)
		require.True(t, c == again)
	})
}
