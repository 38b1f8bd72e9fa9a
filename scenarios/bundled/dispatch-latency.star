"""The cost of a launch, in the eight cases of ROCm's hipDispatchLatency sample.

The kernel is nearly null. The sample itself makes 10120 launches in each of the last six cases.
"""

groups = param("groups", 2048, "workgroups in the grid", min = 1)
block = param("block", 512, "work-items in a workgroup", min = 1, max = 1024)
launches = param("launches", 20, "launches in each of the last six cases", min = 1)

kernel = hip.shader("nearly_null").kernel("nearly_null")
created = hip.stream()
start, stop = hip.event(), hip.event()

def case(label, stream, count, synchronize):
    start.record()
    for _ in range(count):
        hip.launch(kernel, grid = groups, block = block, args = [None], stream = stream)
        if synchronize == "each":
            hip.synchronize()
    if synchronize == "before stop":
        hip.synchronize()
    stop.record()
    if synchronize == "after stop":
        hip.synchronize()
    stop.synchronize()

    each = hip.elapsed(start, stop) // count
    time = "%d.%s" % (each // us, str(us + each % us)[1:])
    print(label + " " * (44 - len(label) - len(time)) + time + " us")
    result(case = label, launches = count, ns_per_launch = each)

case("First Kernel Launch", None, 1, "never")
case("Second Kernel Launch", None, 1, "never")
case("NULL Stream Sync dispatch wait", None, launches, "before stop")
case("NULL Stream Async dispatch wait", None, launches, "after stop")
case("Stream Sync dispatch wait", created, launches, "each")
case("Stream Async dispatch wait", created, launches, "before stop")
case("NULL Stream No Wait", None, launches, "never")
case("Stream Dispatch No Wait", created, launches, "never")
