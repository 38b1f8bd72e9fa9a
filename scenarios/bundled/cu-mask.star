"""Time one kernel under CU masks that are spread over the shader engines or packed into few.

Each engine with an enabled CU gets its full share of the workgroups, however few CUs it has.
So a packed mask that has just spilled into another engine is far slower than a smaller one.
"""

load("gfxsim:lib/scheduling.star", "generation", "timed_launch")

machine.prefer("mi50")
counts = param("cus", [4, 15, 16, 30, 31, 32, 45, 46, 60], "enabled CUs; those beyond the machine's are left out", min = 1)
groups = param("groups", 240, "workgroups of 1024 work-items", min = 1)
rounds = param("rounds", 4, "length of the kernel, in rounds of 16 transcendentals", min = 1, max = (1 << 31) - 1)

spin = hip.shader("spin").kernel("spin")
total = machine.get("gpu.xcds") * machine.get("gpu.cus")
engines = machine.get("gpu.xcds") * machine.get("gpu.shader_engines")
pair = 2 if generation() >= 10 else 1  # RDNA's mask has two bits for a workgroup processor
if min(counts) > total:
    refuse("cus must have a value of at most %d, the machine's CUs" % total)

# Consecutive bits go across the engines.
layouts = {"spread": range(total), "packed": sorted(range(total), key = lambda bit: bit // pair % engines)}

for layout, bits in layouts.items():
    for n in counts:
        if n <= total:
            stream = hip.stream(cus = bits[:n])
            start, stop = timed_launch(spin, stream, grid = groups, block = 1024, args = [None, None, rounds])
            stream.destroy()
            result(layout = layout, cus = n, engines = len({bit // pair % engines: True for bit in bits[:n]}), time_ns = hip.elapsed(start, stop))
