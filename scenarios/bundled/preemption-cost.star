"""Time a save and a restore against registers, LDS and the number of waves.

Each series varies one of the three, and keeps the first value of the others.
The times are derived from the bytes that move: no measurement of hardware is published.
"""

load("gfxsim:lib/scheduling.star", "iterate", "need_cwsr")

vgprs = param("vgprs", [32, 8, 16, 64, 128, 256], "VGPRs of a wave", choices = [8, 16, 32, 64, 128, 256])
lds = param("lds", [0, 4 * KiB, 16 * KiB, 32 * KiB], "LDS of a workgroup, which is one wave", min = 0, max = 64 * KiB)
waves = param("waves", [64, 1, 16, 256, 1024, 2048], "waves launched; fewer may fit", min = 1, max = 1 << 20)

def run(varied, vgprs, lds, waves):
    stream = hip.stream(own_queue = True)
    shader = iterate(hip, stream, waves, kernel = "iterate_%d" % vgprs, lds = lds)
    stream.dequeue()
    stream.requeue()
    stream.await_resumed()
    p = stream.status().preemption
    shader.finish()
    stream.destroy()
    result(varied = varied, vgprs = vgprs, lds = lds, waves = p.waves, bytes = p.bytes,
           save_ns = p.saved - p.request, restore_ns = p.resumed - p.restore)

need_cwsr()
for n in sorted(vgprs):
    run("vgprs", n, lds[0], waves[0])
for n in sorted(lds):
    run("lds", vgprs[0], n, waves[0])
for n in sorted(waves):
    run("waves", vgprs[0], lds[0], n)
