package validate

import (
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/internal/study/micro"
)

// This file turns into points the published rows that were timed on the host, and those that give a test with its parameters.

func hostCopyRow(d *draft) {
	d.Suite = "host-copies"
	d.measure(micro.Microseconds, "time_us")
	ends := map[string]string{"h2d": "from=-1 to=0", "d2h": "from=0 to=-1", "d2d": "from=0 to=0"}[d.row["direction"]]
	how := "clock=queue"
	if d.row["host_memory"] == "pageable" {
		how = "memory=pageable clock=call"
	}
	d.run("copy", fmt.Sprintf("size=%s %s %s", d.row["size_bytes"], ends, how))
	if d.row["sdma_enabled"] == "0" {
		d.set("runtime.copy.sdma=off")
	}
}

// launchMethods gives the method of the launch microbenchmark that each test of a host call follows.
var launchMethods = map[string]string{
	"empty_launch_events_sync_host": "events-round-trip", "empty_launch_between_events": "between-events",
	"launch_and_device_sync": "round-trip", "back_to_back": "back-to-back", "enqueue": "enqueue",
}

func testRow(d *draft) {
	given := map[string]string{"workgroups": "1", "workgroup_size": "1", "kernel": "empty"}
	for pair := range strings.SplitSeq(d.row["parameters"], ";") {
		name, value, _ := strings.Cut(pair, "=")
		given[name] = value
	}
	shape := fmt.Sprintf(" groups=%s block=%s", given["workgroups"], given["workgroup_size"])
	switch test := d.row["test"]; {
	case test == "random_atomic_add" && given["type"] == "u64":
		d.Suite = "atomics"
		d.measure(micro.Updates, "value")
		sizes := draft{row: given}
		groups := sizes.int("work_items") / max(sizes.int("workgroup_size"), 1)
		d.run("random-atomics", fmt.Sprintf("groups=%d block=%s elements=%s", groups, given["workgroup_size"], given["table_elems"]))
		d.set("gpu.tlb.page=4KiB") // the table came from new, so the GPU reached it through the host's own pages
	case test == "atomic_add_one_counter":
		d.Suite = "atomics"
		d.measure(micro.Microseconds, "value")
		d.run("one-counter", "passes="+given["ops_per_work_item"]+shape)
	case launchMethods[test] != "" && given["kernel"] == "empty":
		d.Suite = "host-calls"
		d.measure(micro.Microseconds, "value")
		d.run("launch", "method="+launchMethods[test]+shape)
	default:
		d.Suite, d.LeftOut = "other", noBenchmark
		computeRow(d, given)
	}
}
