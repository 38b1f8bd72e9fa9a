"""Two tenants take turns on a GPU: one's tail latency and the other's progress, against the quantum.

The background tenant runs an endless kernel. The foreground one sends short kernels at random times.
Only one process is mapped at a time, as when more are open than the hardware has address spaces.
"""

load("gfxsim:lib/scheduling.star", "counters", "iterate", "need_cwsr")

quanta = param("quantum", [100 * us, 300 * us, 1 * ms], "lengths of a turn", min = 1 * us)
requests = param("requests", 50, "foreground kernels for each quantum", min = 1, max = 1 << 20)
gap = param("gap", 500 * us, "mean time from one request's end to the next", min = 0)
waves = param("waves", 32, "background waves, which each turn saves and restores", min = 1, max = 1 << 20)
priority = param("priority", "high", "of the foreground; it matters under gpu.cp.policy=preemptive-priority", choices = ["high", "normal", "low"])
seed = param("seed", 1, "seed of the request times", min = 0)

def progress(tenant, stream):
    stream.dequeue()
    rounds = 0
    for count in counters(tenant, stream).values():
        rounds += count
    stream.requeue()
    return rounds

def run(quantum):
    hip.set_scheduling(processes = 1, quantum = quantum)
    background, foreground = hip.process(), hip.process()
    steady = background.stream()
    job = iterate(background, steady, waves)
    stream = foreground.stream(priority = priority)
    spin = foreground.shader("spin").kernel("spin")

    done, began, latencies = progress(background, steady), hip.now(), []
    for chance in array.random("u32", requests, seed = seed):
        hip.sleep(2 * gap * chance >> 32)
        sent = hip.now()
        foreground.launch(spin, grid = 8, block = 256, args = [None, None, 50], stream = stream)
        stream.synchronize()
        latencies.append(hip.now() - sent)
    done, elapsed = progress(background, steady) - done, hip.now() - began
    foreground.exit()
    job.finish()
    background.exit()

    latencies = sorted(latencies)
    p50, p90, p99 = [latencies[(requests * percent + 99) // 100 - 1] for percent in (50, 90, 99)]
    result(quantum_ns = quantum, requests = requests, p50_ns = p50, p90_ns = p90, p99_ns = p99, max_ns = latencies[-1],
           background_rounds_per_ms = done * ms // elapsed)

need_cwsr()
for quantum in quanta:
    run(quantum)
