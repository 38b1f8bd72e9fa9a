package extension_test

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

func TestACallThatDoesNotReturnIsNamed(t *testing.T) {
	kind := extension.NewKind("waiter")
	kind.AddFromCaller("endless", 1)
	entry, err := kind.Find("endless")
	require.NoError(t, err)
	entry.Package = "github.com/gfxsim/gfxsim/internal/base/extension_test"
	set := extension.NewSet(sim.NewEngine(), nil, []*extension.Entry{entry})
	messages, log := io.Pipe()
	set.Watch(log, time.Millisecond)
	defer set.Unwatch()

	var message string
	extension.New(set, kind, "endless", sim.Host, 0).Call(func() { message, _ = bufio.NewReader(messages).ReadString('\n') })
	assert.Regexp(t, `the waiter "endless" of .* has not returned .* at watchdog_test.go:\d+`, message)
}
