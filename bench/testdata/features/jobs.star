"""The jobs of jobs.hip, whose program has the kernel."""
program = param("program", "", "jobs.hip, built")
job = param("job", "passes", "its name")
size = param("size", 1, "workgroups or launches")
BLOCK, PASSES, REPEATED_WORDS, GRAPH_LAUNCHES = 256, 8, 16384, 10
count = hip.module(program).kernel("count")

def zeros(words, process = hip):
    x = process.malloc(4 * words)
    process.memset(x, 0)
    return x

def expect(x, words, each, process = hip):
    process.synchronize()
    check_equal(process.download(x, "u32", words).sum(), each * words)

def pass_over(x, groups):
    for _ in range(PASSES):
        hip.launch(count, groups, BLOCK, [x, x])
    expect(x, groups * BLOCK, PASSES)

def repeats(n):
    x, out = zeros(REPEATED_WORDS), zeros(REPEATED_WORDS)
    for _ in range(n):
        hip.launch(count, REPEATED_WORDS // BLOCK, BLOCK, [out, x])
    expect(out, REPEATED_WORDS, 1)

def launch_on(stream, x, n):
    for _ in range(n):
        hip.launch(count, 1, BLOCK, [x, x], stream)

def launches(n):
    x = zeros(BLOCK)
    launch_on(hip.stream(), x, n)
    expect(x, BLOCK, n)

def graph(n):
    x, stream = zeros(BLOCK), hip.stream()
    stream.begin_capture()
    launch_on(stream, x, n // GRAPH_LAUNCHES)
    executable = stream.end_capture().instantiate()
    for _ in range(GRAPH_LAUNCHES):
        executable.launch(stream)
    expect(x, BLOCK, n)

def pool(n):
    stream, held = hip.stream(), [zeros(BLOCK)]
    for _ in range(n):
        held.append(hip.malloc_async(4 * BLOCK, stream))
        hip.launch(count, 1, BLOCK, [held[-1], held[-2]], stream)
    for x in held[1:-1]:
        hip.free_async(x, stream)
    expect(held[-1], BLOCK, n)

def processes(n):
    both = [(p, p.module(program).kernel("count"), zeros(BLOCK, p)) for p in (hip, hip.process())]
    for _ in range(n // 2):
        for p, kernel, x in both:
            p.launch(kernel, 1, BLOCK, [x, x])
    for p, _, x in both:
        expect(x, BLOCK, n // 2, p)

{
    "passes": lambda groups: pass_over(zeros(groups * BLOCK), groups),
    "managed": lambda groups: pass_over(hip.malloc_managed(4 * groups * BLOCK), groups),
    "repeats": repeats, "launches": launches, "graph": graph, "pool": pool, "processes": processes,
}[job](size)
