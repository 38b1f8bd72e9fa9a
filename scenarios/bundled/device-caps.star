"""What HIP and OpenCL report of the device, and that its own atomics work whatever they report.

Compare r9-290x, r9-nano and kaveri for atomics shared with the host, and
--set runtime.profile=hcc-2016 for the version and the work-group sizes.
"""

items = param("items", 1024, "work-items that add to one counter", min = 1)

SVM_ATOMICS = 0x8
device = hip.properties()
svm = hip.opencl_info(0x1053)

def if_known(value):
    return "refused" if value == None else value

counter = hip.malloc(4)
hip.launch(hip.module("gfxsim:kernels/opencl.hsaco").kernel("count"), items = items, block = 64, args = [counter])
count = hip.download(counter, "u32")[0]

row = dict(
    board = hip.opencl_info(0x4038, text = True),
    name = hip.opencl_info(0x102B, text = True),
    version = hip.opencl_info(0x102F, text = True),
    clock_khz = device.clock_khz,
    memory_clock_khz = device.memory_clock_khz,
    bus_bits = device.memory_bus_width,
    channels = hip.opencl_info(0x4044),
    l2_bytes = device.l2_size,
    timestamp_frequency = device.timestamp_frequency,
    svm_capabilities = svm,
    svm_atomics = svm & SVM_ATOMICS != 0,
    max_work_group_size = hip.opencl_info(0x1004),
    preferred_work_group_size_amd = if_known(hip.opencl_info(0x4030)),
    max_work_group_size_amd = if_known(hip.opencl_info(0x4031)),
    atomic_count = count,
)
for key, value in row.items():
    print(key + " " * (32 - len(key)) + str(value))
result(**row)
check_equal(row["board"], device.name, "OpenCL's and HIP's names for the board")
check_equal(count, items, "the sum of the device's atomics")
