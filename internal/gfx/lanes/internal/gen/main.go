//go:build avo

// Command gen writes the assembly of package lanes. For the vector ALU, the tables in integer.go and
// float.go say what happens to a group of lanes. loop.go makes an AVX2 function of each entry, and
// step_vector.go a step for AVX2 and one for AVX-512. The other step_*.go files have the rest of the steps.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	integerRoutines()
	floatRoutines()

	defineLaneMask()

	var cases bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(routines)) {
		symbol := identifier(name)
		routine(symbol, routines[name])
		fmt.Fprintf(&cases, "case %q:\nreturn %s\n", name, symbol)
	}
	wholeRegisterRoutines()
	addressRoutines()

	commonHandlers()
	handlersFor = "/avx2"
	vectorHandlers()

	wide, handlersFor = true, "/avx512"
	matrixProducts("AVX512")
	vectorHandlers()
	memoryHandlers()

	file, err := ctx.Result()
	check(err)
	check(pass.Compile.Execute(file))
	config := printer.Config{Name: "internal/gfx/lanes/internal/gen"}
	text, err := printer.NewGoAsm(config).Print(file)
	check(err)
	check(os.WriteFile("routine_amd64.s", withHandlerTable(text), 0o644))
	source, err := format.Source(fmt.Appendf(nil,
		"// %s\n\npackage lanes\n\nfunc generated(name string) Func {\nswitch name {\n%s}\nreturn nil\n}\n\n%s%s",
		config.GeneratedWarning(), &cases, &stubs, handlerIndex()))
	check(err)
	check(os.WriteFile("routine_amd64.go", source, 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// identifier turns v_add_f32 into vAddF32.
func identifier(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
