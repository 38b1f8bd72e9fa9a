// Command manual writes the manual's page of counters to the file that it is given.
package main

import (
	"log"
	"os"

	"github.com/gfxsim/gfxsim/internal/report"
)

const head = `# Counters

<!-- Generated from sim/counters.go by "go generate ./internal/report". Do not edit. -->

` + "`counter_collection.csv`" + ` in [the run directory](outputs.md) has a row for each dispatch and counter, summed over the GPU.
Cycles are those of the shader clock. An [untimed dispatch](outputs.md#untimed-dispatches) has only the counters marked "all".

`

func main() {
	if err := os.WriteFile(os.Args[1], []byte(head+report.CounterTable()), 0o666); err != nil {
		log.Fatal(err)
	}
}
