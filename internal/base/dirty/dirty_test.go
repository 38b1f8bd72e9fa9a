package dirty

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func guarded(t testing.TB, size int) []byte {
	data, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(data)) })
	clear(data[:size/2])
	if !Guard(data) {
		t.Skip("this system does not track writes")
	}
	return data
}

func TestAWriteIsSeenWhoeverMakesItAndAReadIsNot(t *testing.T) {
	const size = 1 << 20
	for name, write := range map[string]func(data []byte){
		"to a page in use": func(data []byte) { data[5000] = 1 },
		"to a new page":    func(data []byte) { data[size-1] = 1 },
		"by the kernel": func(data []byte) {
			f, err := os.Open("dirty.go")
			require.NoError(t, err)
			defer func() { assert.NoError(t, f.Close()) }()
			_, err = f.Read(data[size-9000:])
			require.NoError(t, err)
		},
	} {
		data := guarded(t, size)
		require.Zero(t, data[0]+data[size-1])
		assert.False(t, Written(data), name)
		write(data)
		assert.True(t, Written(data), name)
		require.True(t, Guard(data))
		assert.False(t, Written(data), name)
	}
}

func BenchmarkWritten(b *testing.B) {
	data := guarded(b, 128<<20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Written(data)
	}
}
