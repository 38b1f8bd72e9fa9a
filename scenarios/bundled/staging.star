"""Each way to move pageable memory, and the sizes at which the fastest changes.

A row has the host's time for one blocking copy under each strategy, and under
the machine's own setting, whose path is `chosen`. A crossover row is the first
size, to within 1%, at which another strategy is fastest. Try
--set runtime.profile=hcc-2016, or other runtime.staging values.
"""

load("gfxsim:lib/copies.star", "paths", "sizes")

smallest = param("min_size", 1 << 10, "bytes in the smallest copy", min = 1)
largest = param("max_size", 16 << 20, "bytes in the largest copy", min = 1)
factor = param("factor", 4, "from one size to the next", min = 2)

data = array.random("u8", largest, seed = 1)
received = array.zeros("u8", largest)
device = hip.malloc(largest)
recorder = hip.transfers()

def timed(direction, size, strategy):
    hip.staging(strategy)
    recorder.take()
    start = hip.now()
    if direction == "h2d":
        hip.memcpy(device, data, size)
    else:
        hip.memcpy(received, device, size)
    return hip.now() - start

def measure(direction, size):
    strategies = ["staged", "pin"]
    if direction == "h2d" and (machine.get("links.large_bar") or machine.get("gpu.shared_memory")):
        strategies.append("cpu")
    times = {strategy: timed(direction, size, strategy) for strategy in strategies}
    return dict(
        direction = direction,
        size = size,
        staged_ns = times["staged"],
        pin_ns = times["pin"],
        cpu_ns = times.get("cpu", ""),
        fastest = min(strategies, key = times.get),
        chosen_ns = timed(direction, size, None),
        chosen = paths(recorder.take()),
    )

def crossover(below, above):
    """Narrows two rows down to the first size at which the lower's strategy loses."""
    while above["size"] - below["size"] > max(below["size"] // 100, 1):
        middle = measure(below["direction"], (below["size"] + above["size"]) // 2)
        if middle["fastest"] == below["fastest"]:
            below = middle
        else:
            above = middle
    return above

for direction in ["h2d", "d2h"]:
    previous = None
    for size in sizes(smallest, largest, factor):
        row = measure(direction, size)
        while previous and previous["fastest"] != row["fastest"]:
            previous = crossover(previous, row)
            result(row = "crossover", **previous)
        result(row = "sweep", **row)
        previous = row
check_equal(received, data)
