"""Launch one of kernels.cl."""
kernel = hip.module("kernels.hsaco").kernel(param("kernel", "nothing", "its name"))
groups = param("groups", 1, "workgroups")
block = param("block", 256, "work-items in each")
n = param("n", 1, "rounds")
size = param("size", 1 * MiB, "bytes of input")
home = param("home", "device", "where the input lies", choices = ["device", "host", "peer"])

out = hip.malloc(groups * 256 * 4)
if home == "peer":
    hip.set_device(1)
    input = hip.malloc(size)
    hip.set_device(0)
    hip.enable_peer_access(1)
else:
    input = hip.host_malloc(size) if home == "host" else hip.malloc(size)
for _ in range(param("launches", 1, "of the kernel")):
    hip.launch(kernel, grid = groups, block = block, args = [out, input, n])
