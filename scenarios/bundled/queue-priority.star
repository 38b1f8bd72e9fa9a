"""Run the loop shader on a low-priority queue and then on a high one, on different pipes and on the same.

Priority steers only launching, so it shows only if a grid is larger than its CUs hold.
kfdtest's QueuePriority tests are groups=262144 cus=0.
"""

load("gfxsim:lib/scheduling.star", "timed_launch")

groups = param("groups", 512, "one-item workgroups in each grid", min = 1)
cus = param("cus", 4, "CUs that both queues use; 0 is all", min = 0)
second = param("second", "high", "priority of the second queue", choices = ["high", "normal", "low"])

loop = hip.shader("loop").kernel("loop")

def run(pipes, between):
    def stream(priority):
        return hip.stream(priority = priority, own_queue = True, cus = range(cus) if cus else None)

    # Queues are dealt to the pipes in turn, so idle ones in between bring the second round to the first's pipe.
    streams = [stream("low")] + [stream("normal") for _ in range(between)] + [stream(second)]
    contenders = [(streams[0], "low"), (streams[-1], second)]
    spans = [timed_launch(loop, s, grid = groups, block = 1) for s, _ in contenders]
    hip.synchronize()
    for (s, priority), (start, stop) in zip(contenders, spans):
        result(pipes = pipes, priority = priority, pipe = s.status().pipe,
               time_ns = hip.elapsed(start, stop), end_ns = hip.elapsed(spans[0][0], stop))
    for s in streams:
        s.destroy()

run("different", 0)
run("same", machine.get("gpu.cp.pipes") - 1)
