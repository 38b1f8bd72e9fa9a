"""What the scheduling scenarios share."""

STOP = 0x12345678
FILL = 0x87654321

def generation():
    """Returns 9 for gfx90a, 11 for gfx1100."""
    return int(machine.get("gpu.target")[len("gfx"):-2])

def has_cwsr():
    return machine.get("gpu.cp.cwsr") and generation() >= 8

def need_cwsr():
    if not has_cwsr():
        refuse("an endless kernel can be preempted only with CWSR, which needs gfx8 or later and gpu.cp.cwsr=true; see the scenario hang-reset")

def iterate(process, stream, items, group = 1, kernel = "iterate", lds = 0):
    """Starts the iterate shader, and returns once as many waves as fit are in their loop."""
    stop, words = process.host_malloc(4), process.host_malloc(4 * items)
    module = process.shader("iterate")
    stop.write(array.zeros("u32", 1))
    words.write(array.full("u32", items, FILL))
    process.launch(module.kernel(kernel), items = items, block = group, shared = lds, stream = stream, args = [stop, words, group])
    waves = 0
    while waves == 0 or waves != stream.status().waves:
        waves = stream.status().waves
        process.sleep(25 * us)

    def intact():
        return words.read("u32", items) == array.full("u32", items, FILL)

    def finish():
        stop.write(array.full("u32", 1, STOP))
        stream.synchronize()
        check(intact(), "a work-item lost the word that it kept in a register")
        module.unload()
        process.free(stop)
        process.free(words)

    return struct(waves = waves, intact = intact, finish = finish)

def counters(process, stream):
    """Returns each saved wave's count of rounds, which the iterate shader keeps in v7."""
    return {(w.workgroup, w.wave): process.peek(w.vgprs + 4 * 7 * w.lanes) for w in stream.saved_waves()}

def timed_launch(kernel, stream, **launch):
    """Launches a kernel, and returns the events of its own start and end."""
    start, stop = hip.event(), hip.event()
    hip.launch(kernel, stream = stream, start = start, stop = stop, **launch)
    return start, stop
