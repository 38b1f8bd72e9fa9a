"""Launch one of the workloads' kernels again and again, so that executing it is nearly all of the run."""

name = param("kernel", "fir", "which one")
launches = param("launches", 1, "how often", min = 1)

def floats(n):
    return hip.upload(array.random("f32", n, seed = 1))

def indices(n, below):
    return hip.upload(array.random("i32", n, seed = 2, low = 0, high = below))

def halves(n):
    return hip.upload(array.random("f16", n, seed = 3))

def space(n):
    return hip.malloc(4 * n)

M = 1 << 20

# Each returns the kernel's file and name, the work-items, the workgroup, the arguments and the result.
def vecadd():
    out = space(2 * M)
    return "vecadd", "vecadd", 2 * M, 256, [floats(2 * M), floats(2 * M), out, 2 * M], out

def fir():
    out = space(M)
    return "fir", "fir", M, 256, [floats(M), floats(16), floats(16), out, 16, M], out

def matmul():
    out = space(M)
    return "matmul", "matmul", [256, 256], [8, 8], [floats(M), floats(M), out, 256], out

def transpose():
    out = space(M)
    return "transpose", "transpose", [1024, 1024], [16, 16], [floats(M), out, 1024], out

def nbody():
    out = space(4 * 4096)
    return "nbody", "nbody", 4096, 256, [floats(4 * 4096), out, floats(4 * 4096), 4096, 0.005, 50.0], out

def kmeans():
    n = 1 << 16
    out = space(n)
    return "kmeans", "assign", n, 256, [floats(32 * n), floats(32 * 5), out, n, 32, 5], out

def stencil():
    out = space(M)
    return "stencil", "stencil", [1024, 1024], [64, 4], [floats(M), out, 1024], out

def reduce():
    out = space(M // 256)
    return "reduce", "reduce", M, 256, [indices(2 * M, 100), out, 2 * M], out

def spmv():
    n = 1 << 16
    out, starts = space(n), hip.upload(16 * array.arange("i32", n + 1))
    return "spmv", "spmv", n, 256, [starts, indices(16 * n, n), floats(16 * n), floats(n), out, n], out

def histogram():
    out = space(256)
    return "histogram", "histogram", M // 8, 256, [indices(2 * M, 256), out, 256, 2 * M], out

def gemm():
    out = space(M)
    return "matrix", "gemm", [8 * 256, 8], [256, 1], [halves(M), halves(M), out, 1024], out

jobs = dict(vecadd = vecadd, fir = fir, matmul = matmul, transpose = transpose, nbody = nbody, kmeans = kmeans,
            stencil = stencil, reduce = reduce, spmv = spmv, histogram = histogram, gemm = gemm)
file, function, items, block, args, out = jobs[name]()
kernel = hip.module("../../scenarios/workloads/kernels/%s.hsaco" % file).kernel(function)

def run():
    for _ in range(launches):
        hip.launch(kernel, items = items, block = block, args = args)

run()
result(sum = hip.download(out, "u32").sum())
