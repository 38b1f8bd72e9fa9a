"""An endless kernel will not preempt: the timeout, the GPU's reset, and work succeeding afterwards.

CWSR is switched off, so the driver can only wait for the waves to end. A real driver waits 9s.
"""

load("gfxsim:lib/scheduling.star", "has_cwsr")

machine.prefer("gpu.cp.cwsr=false", "gpu.cp.preempt_timeout=1ms")
waves = param("waves", 4, "endless waves", min = 1)

if has_cwsr():
    refuse("with gpu.cp.cwsr=true every kernel can be preempted, so nothing hangs")

stream = hip.stream(own_queue = True)
hip.launch(hip.shader("infinite_loop").kernel("infinite_loop"), grid = waves, block = 1, stream = stream)
while stream.status().waves == 0:
    hip.sleep(10 * us)

asked = hip.now()
error = hip.attempt(stream.dequeue)
outage = hip.now() - asked
check(error != None, "the endless kernel was preempted")
print(error.message)

stream.requeue()
counter = hip.upload(array.zeros("u32", 1))
hip.launch(hip.shader("atomic_inc").kernel("atomic_inc"), grid = 100, block = 1, args = [counter], stream = stream)
stream.synchronize()
check_equal(hip.download(counter, "u32")[0], 100)
result(status = error.code, timeout_ns = int(machine.get("gpu.cp.preempt_timeout")), outage_ns = outage, works_afterwards = True)
