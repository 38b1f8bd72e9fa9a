"""Dequeue and requeue running waves, and check that their state survives (kfdtest's KFDCWSRTest.BasicTest).

Without items and preemptions it runs the test's four cases. With both it runs that one.
With only one, it runs the case that has that value, or else all with that value in place of their own.
"""

load("gfxsim:lib/scheduling.star", "counters", "iterate", "need_cwsr")

items = param("items", 0, "work-items; 0 runs the four cases", min = 0, max = 1 << 20)
preemptions = param("preemptions", 0, "dequeues and requeues; 0 runs the four cases", min = 0)
group = param("group", 1, "work-items in a workgroup: 1 as the test launches them, 64 as it describes them", min = 1, max = 1024)
dequeued = param("dequeued", 5 * us, "time from Saved to the requeue; the real test waits 5ms", min = 0)
running = param("running", 20 * us, "time from Resumed to the next request; the real test waits 50ms", min = 0)

def cases():
    if items and preemptions:
        return [(items, preemptions)]
    four = [(1, 10), (256, 50), (512, 100), (1024, 1000)]
    return [c for c in four if c[0] == items or c[1] == preemptions] or [(items or n, preemptions or p) for n, p in four]

def run(items, preemptions):
    stream = hip.stream(own_queue = True)
    shader = iterate(hip, stream, items, group)
    before, saving, restoring = {}, 0, 0
    for _ in range(preemptions):
        stream.dequeue()
        now = counters(hip, stream)
        check(len(now) == shader.waves, "%d of %d waves were saved" % (len(now), shader.waves))
        stuck = [wave for wave, count in now.items() if count <= before.get(wave, 0)]
        check(not stuck, "%d waves did not advance between two preemptions; is `running` shorter than one round?" % len(stuck))
        before = now
        hip.sleep(dequeued)

        stream.requeue()
        stream.await_resumed()
        p = stream.status().preemption
        check(p.request < p.saved and p.saved <= p.restore and p.restore < p.resumed, "the timestamps are out of order")
        saving += p.saved - p.request
        restoring += p.resumed - p.restore
        hip.sleep(running)
        check(shader.intact(), "a work-item lost the word that it kept in a register")
    shader.finish()
    stream.destroy()
    result(items = items, preemptions = preemptions, group = group, waves = shader.waves, bytes = p.bytes,
           mean_save_ns = saving // preemptions, mean_restore_ns = restoring // preemptions)

need_cwsr()
for case in cases():
    run(*case)
