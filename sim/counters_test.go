package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryCounterDescribesItself(t *testing.T) {
	named := map[string]bool{}
	for c := range ExtensionCounters {
		info := c.Info()
		assert.NotEmpty(t, info.Meaning, "counter %d needs a row in counterInfos", c)
		assert.Positive(t, info.Unit.Size, "counter %d needs a unit", c)
		assert.False(t, named[info.Name], "two counters are named %s", info.Name)
		named[info.Name] = info.Name != ""
	}
}

func TestNoCounterLiesAmongThoseOfTheLinks(t *testing.T) {
	for _, info := range counterInfos[LinkTime+1:] {
		assert.Zero(t, info, "move the constant of %s to before LinkTime", info.Name)
	}
}
