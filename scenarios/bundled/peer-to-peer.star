"""HIP's hipPeerToPeer_simple test: copy between two GPUs, and see which path it takes.

The options matter under --set runtime.profile=hcc-2016, where a copy is direct
only if the device that issues it has been given access to both ends.
"""

load("gfxsim:lib/copies.star", "need_gpus", "paths")

tests = param("tests", 7, "a mask: 1 enables and then allocates, 2 allocates and then enables, 4 checks the errors", min = 1, max = 7)
with_peer = param("memcpy_with_peer", False, "issue the copy on the peer instead of device 0")
mirror = param("mirror_peers", False, "also give the peer access to device 0")
peer = param("peer_device", 1, "the other device", min = 1, max = 62)
size = param("size", 4 << 20, "bytes to copy", min = 1)

machine.prefer("mi300x", "gpus=%d" % (peer + 1))
need_gpus(peer + 1)
if not hip.can_access_peer(0, peer):
    refuse("device 0 cannot access device %d: see links.topology and links.pcie_peers" % peer)
recorder = hip.transfers()

def reset():
    for device in [peer, 0]:
        hip.set_device(device)
        hip.reset()

def enable():
    hip.set_device(0)
    hip.enable_peer_access(peer)
    if mirror:
        hip.set_device(peer)
        hip.enable_peer_access(0)

def filled(device, value):
    hip.set_device(device)
    memory = hip.malloc(size)
    hip.memset(memory, value)
    hip.synchronize()
    return memory

def copy(name, enable_first):
    reset()
    if enable_first:
        enable()
    src, dst = filled(0, 0x42), filled(peer, 0x13)
    if not enable_first:
        enable()
    hip.set_device(peer if with_peer else 0)
    recorder.take()
    start = hip.now()
    hip.memcpy(dst, src)
    time, steps = hip.now() - start, recorder.take()
    hip.set_device(peer)
    check_equal(hip.download(dst, "u8"), array.full("u8", size, 0x42), name)
    result(
        test = name,
        path = paths(steps),
        engines = " ".join(sorted(set([step.engine for step in steps]))),
        operations = len(steps),
        host_bytes = size if steps[0].path == "staged" else 0,
        time_ns = time,
    )

def expect(code, call):
    error = hip.attempt(call)
    check_equal(error.code if error else "hipSuccess", code)

if tests & 1:
    copy("enable-first", True)
if tests & 2:
    copy("allocate-first", False)
if tests & 4:
    reset()
    check(not hip.can_access_peer(0, 0), "a device is not its own peer")
    expect("hipSuccess", lambda: hip.enable_peer_access(peer))
    expect("hipErrorPeerAccessAlreadyEnabled", lambda: hip.enable_peer_access(peer))
    expect("hipSuccess", lambda: hip.disable_peer_access(peer))
    expect("hipErrorPeerAccessNotEnabled", lambda: hip.disable_peer_access(peer))
    result(test = "errors", path = "", engines = "", operations = 0, host_bytes = 0, time_ns = "")
