"""Sum a vector over a ring of 8 GPUs: reduce-scatter, then all-gather.

In each step every GPU sends one chunk to the next. bus_gbps is what each link
carries, 2 (gpus - 1) / gpus of the vector, as RCCL's tests count it.
"""

load("gfxsim:lib/copies.star", "enable_if_possible", "gbps", "need_gpus")

n = param("n", 1 << 22, "32-bit elements on each GPU", min = 1, max = 1 << 30)

machine.prefer("mi300x", "gpus=8")
need_gpus(2)
gpus = hip.device_count()
devices = range(gpus)
if n < gpus:
    refuse("n (%d) must be at least the number of GPUs (%d)" % (n, gpus))
accumulate = hip.module("gfxsim:kernels/copies.hsaco").kernel("accumulate")

total = array.zeros("u32", n)
data, inbox, streams = [], [], []
for device in devices:
    hip.set_device(device)
    values = array.random("u32", n, seed = device)
    total = total + values
    data.append(hip.upload(values))
    inbox.append(hip.malloc(4 * n))
    streams.append(hip.stream())
    enable_if_possible((device + 1) % gpus)

def chunk(number):
    """Returns a chunk's offset and size in bytes."""
    first, end = number % gpus * n // gpus, (number % gpus + 1) * n // gpus
    return 4 * first, 4 * (end - first)

start = hip.now()
for step in range(2 * (gpus - 1)):
    reducing = step < gpus - 1
    sent = []
    for device in devices:
        at, size = chunk(device - step)
        to = (inbox if reducing else data)[(device + 1) % gpus]
        hip.set_device(device)
        hip.memcpy_async(to + at, data[device] + at, size, stream = streams[device])
        sent.append(hip.event().record(streams[device]))
    for device in devices:
        at, size = chunk(device - 1 - step)
        hip.wait_event(sent[device - 1], streams[device])
        if reducing:
            args = [data[device] + at, inbox[device] + at, size // 4]
            hip.launch(accumulate, items = (size + 15) // 16, block = 256, args = args, stream = streams[device])
for stream in streams:
    stream.synchronize()
time = hip.now() - start

for device in devices:
    hip.set_device(device)
    check_equal(hip.download(data[device], "u32"), total, "GPU %d" % device)
result(gpus = gpus, size = 4 * n, time_ns = time, gbps = gbps(4 * n, time), bus_gbps = gbps(8 * n * (gpus - 1) // gpus, time))
