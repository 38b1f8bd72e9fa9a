"""Stream bandwidth of a partitioned GPU, with some or all of its devices busy at once.

Each device runs a kernel over three parts of its arrays. The first fills the
caches, the second is timed, and the third keeps up the load until every device
has been timed. Vary gpu.partition and gpu.memory_partition.
"""

machine.prefer("mi300x")

size = param("size", 1536 * MiB, "bytes that the busy devices move together; several times L3", min = 1 * MiB, max = 8 * GiB)
operations = param("operations", ["triad"], "kernels", choices = ["triad", "dot"])
busy = param("busy", 0, "devices that work; 0 is all", min = 0)

BLOCK = 1024
DOUBLE = 8
PARTS = [0.4, 0.45, 0.15]

if busy > hip.device_count():
    refuse("busy is %d, but there are %d devices" % (busy, hip.device_count()))
devices = range(busy or hip.device_count())

def prepare(device, name, n):
    hip.set_device(device)
    return struct(
        device = device,
        kernel = hip.module("gfxsim:kernels/streams.hsaco").kernel(name),
        arrays = [hip.malloc(DOUBLE * n) for _ in range(3)],
        starts = [hip.event() for _ in PARTS],
        stops = [hip.event() for _ in PARTS],
    )

def measure(operation):
    name, moved = ("triad", 3 * DOUBLE) if operation == "triad" else ("dot_product", 2 * DOUBLE)
    n = size // moved // len(devices)
    counts = [int(share * n) for share in PARTS]
    jobs = [prepare(device, name, n) for device in devices]
    for part, count in enumerate(counts):
        first = 0 if part == 0 else (n - count if part == 2 else counts[0])
        groups = (count + BLOCK - 1) // BLOCK
        if operation == "dot":
            groups = min(groups, 4 * hip.properties().multiprocessors)
        for job in jobs:
            hip.set_device(job.device)
            args = [p + DOUBLE * (first // BLOCK * BLOCK) for p in job.arrays] + [count]
            hip.launch(job.kernel, grid = groups, block = BLOCK, args = args, start = job.starts[part], stop = job.stops[part])
    total = 0.0
    for job in jobs:
        hip.set_device(job.device)
        hip.synchronize()
        total += moved * counts[1] / hip.elapsed(job.starts[1], job.stops[1])
        for p in job.arrays:
            hip.free(p)
    result(operation = operation, busy = len(devices), gbps = total, each_gbps = total / len(devices))

for operation in operations:
    measure(operation)
