package extension

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	counter uint64
	site    struct{}
	good    struct{}
	badInit struct{ good }
	hidden  struct {
		good
		n counter `counter:"n"` //nolint:unused // Register looks at it
	}
	untagged struct {
		good
		N counter
	}
	sharing struct {
		good
		table map[int]int
	}
)

func (good) String() string { return "" }
func (*badInit) Init()      {}

func TestAMistakenRegistrationSaysWhatToChange(t *testing.T) {
	kind := NewKind("thing", reflect.TypeFor[fmt.Stringer]()).Add("bundled", "", nil)
	cases := []struct {
		name  string
		value any
		want  string
	}{
		{"a-b", good{}, ""},
		{"a_b", good{}, "another extension has that name"},
		{"Bundled", good{}, "another thing has that name"},
		{"two words", good{}, "a name begins with a letter"},
		{"c", &good{}, "not a pointer"},
		{"c", site{}, "the methods of no kind"},
		{"c", badInit{}, "Init must take an ext.Site"},
		{"c", hidden{}, "must begin with a capital"},
		{"c", untagged{}, `such as counter:"n"`},
		{"c", sharing{table: map[int]int{}}, "would share the field table"},
	}
	for _, c := range cases {
		Register(c.name, "", reflect.ValueOf(c.value), Types{Counter: reflect.TypeFor[counter](), Site: reflect.TypeFor[site]()})
	}
	require.Error(t, Mistakes())
	require.Len(t, mistakes, len(cases)-1)
	for i, c := range cases[1:] {
		assert.ErrorContains(t, mistakes[i], c.want)
	}
	assert.Equal(t, []string{"a-b", "bundled"}, kind.Names())
}
