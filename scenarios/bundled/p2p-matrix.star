"""Copy bandwidth between every two GPUs, one way and both ways at once.

Times run from the first step's start to the last one's end, as in
rocm-bandwidth-test. Try --machine mi250x, whose links differ in width.
"""

load("gfxsim:lib/copies.star", "enable_if_possible", "gbps", "need_gpus", "paths")

size = param("size", 16 << 20, "bytes in each copy", min = 1)
enable = param("peer_access", True, "enable peer access wherever the topology allows")

machine.prefer("mi300x", "gpus=8")
need_gpus(2)
devices = range(hip.device_count())
data = [array.random("u8", size, seed = device) for device in devices]
sources, targets, streams = [], [], []
for device in devices:
    hip.set_device(device)
    sources.append(hip.upload(data[device]))
    targets.append(hip.malloc(size))
    streams.append(hip.stream())
    for peer in devices if enable else []:
        enable_if_possible(peer)
recorder = hip.transfers()

def measure(*pairs):
    recorder.take()
    for src, dst in pairs:
        hip.memcpy_async(targets[dst], sources[src], stream = streams[src])
    for src, _ in pairs:
        streams[src].synchronize()
    steps = recorder.take()
    return paths(steps), max([step.end for step in steps]) - steps[0].start

received = array.zeros("u8", size)
for src in devices:
    for dst in devices:
        if src == dst:
            continue
        path, time = measure((src, dst))
        hip.set_device(dst)
        hip.memcpy(received, targets[dst])
        check_equal(received, data[src], "from %d to %d" % (src, dst))
        _, both = measure((src, dst), (dst, src))
        link = hip.link(src, dst)
        result(
            src = src,
            dst = dst,
            link = link.kind,
            hops = link.hops,
            width = link.width,
            path = path,
            time_ns = time,
            gbps = gbps(size, time),
            bidir_gbps = gbps(2 * size, both),
        )
