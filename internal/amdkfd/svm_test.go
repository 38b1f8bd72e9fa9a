//go:build linux

package amdkfd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const (
	svmIoctl, setXNACK, availableMemory = 0x20, 0x21, 0x23
	set, get                            = 0, 1

	preferred, prefetch, access, inPlace, noAccess, setFlags, clearFlags, granularity = 0, 1, 2, 3, 4, 5, 6, 7
	hostAccess, coherent, readMostly                                                  = 1, 2, 0x20
	undefined                                                                         = 0xffffffff
)

func (c *client) svm(operation, start, size uint64, attributes ...uint64) ([]uint64, unix.Errno) {
	words, errno := c.try(svmIoctl, append([]uint64{start, size, pair(operation, uint64(len(attributes)))}, attributes...)...)
	return words[3:], errno
}

func (c *client) pages(n int) uint64 { return addressOf(c.anonymous(n)) }

func TestSVMReportsWhatHoldsOfAWholeRange(t *testing.T) {
	c := open(t)
	at := c.pages(8)
	ask := func(first, n uint64) []uint64 {
		got, errno := c.svm(get, at+first*page, n*page, pair(preferred, 0), pair(access, gpu), pair(setFlags, 0), pair(clearFlags, 0), pair(granularity, 0))
		require.Zero(t, errno)
		return got
	}
	const usual = hostAccess | coherent
	untouched := []uint64{pair(preferred, undefined), pair(noAccess, gpu), pair(setFlags, usual), pair(clearFlags, undefined^usual), pair(granularity, 9)}
	assert.Equal(t, untouched, ask(0, 8))

	_, errno := c.svm(set, at+2*page, 2*page, pair(preferred, gpu), pair(inPlace, gpu), pair(setFlags, readMostly), pair(clearFlags, coherent), pair(granularity, 4))
	require.Zero(t, errno)
	const changed = hostAccess | readMostly
	assert.Equal(t, []uint64{pair(preferred, gpu), pair(inPlace, gpu), pair(setFlags, changed), pair(clearFlags, undefined^changed), pair(granularity, 4)}, ask(2, 2))
	assert.Equal(t, untouched, ask(4, 4))
	assert.Equal(t, []uint64{pair(preferred, undefined), pair(noAccess, gpu), pair(setFlags, hostAccess), pair(clearFlags, undefined^(usual|changed)), pair(granularity, 4)},
		ask(0, 8))
}

func TestSVMPrefetchesExactlyItsPages(t *testing.T) {
	for _, xnack := range []uint64{0, 1} {
		c := open(t)
		c.do(setXNACK, xnack)
		assert.Equal(t, xnack, c.do(setXNACK, undefined)[0])
		at := c.pages(8)
		before := c.available()
		_, errno := c.svm(set, at+page, 3*page, pair(access, gpu), pair(prefetch, gpu))
		require.Zero(t, errno)
		assert.Equal(t, before-3*page, c.available())
		_, errno = c.svm(set, at, 8*page, pair(prefetch, 0))
		require.Zero(t, errno)
		assert.Equal(t, before, c.available())
		_, errno = c.try(setXNACK, 1-xnack)
		assert.Equal(t, unix.EBUSY, errno)
	}
}

func TestSVMRefusesBadRequests(t *testing.T) {
	c := open(t)
	at := c.pages(1)
	for name, bad := range map[string]struct {
		start, size, attribute uint64
		want                   unix.Errno
	}{
		"part of a page":        {at, 100, pair(access, gpu), unix.EINVAL},
		"no pages":              {at, 0, pair(access, gpu), unix.EINVAL},
		"an unknown attribute":  {at, page, pair(8, 0), unix.EINVAL},
		"an unknown GPU":        {at, page, pair(access, gpu+1), unix.EINVAL},
		"a prefetch to nowhere": {at, page, pair(prefetch, undefined), unix.EINVAL},
		"unmapped pages":        {page, page, pair(access, gpu), unix.EFAULT},
	} {
		_, errno := c.svm(set, bad.start, bad.size, bad.attribute)
		assert.Equal(t, bad.want, errno, name)
	}
}
