"""Triton kernels for row-major arrays whose sizes are multiples of their tiles, unless one says otherwise."""
import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, N, K, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr):
    """c = a @ b, summed in float32. A program makes one tile of c."""
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, K, TILE_K):
        inner = start + tl.arange(0, TILE_K)
        total = tl.dot(tl.load(a + rows * K + inner[None, :]), tl.load(b + inner[:, None] * N + columns), total)
    tl.store(c + rows * N + columns, total)


@triton.jit
def softmax(x, y, width, TILE: tl.constexpr):
    """A program takes one row, of any width up to TILE."""
    columns = tl.arange(0, TILE)
    row = tl.program_id(0) * width + columns
    values = tl.load(x + row, mask=columns < width, other=-float("inf"))
    weights = tl.exp(values - tl.max(values, 0))
    tl.store(y + row, weights / tl.sum(weights, 0), mask=columns < width)


@triton.jit
def attention(q, k, v, out, length, scale, WIDTH: tl.constexpr, TILE: tl.constexpr):
    """Causal flash attention. A program takes one tile of one head's queries, and keeps a running softmax."""
    head = tl.program_id(1) * length * WIDTH
    queries = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.arange(0, WIDTH)[None, :]
    query = tl.load(q + head + queries[:, None] * WIDTH + features)
    largest = tl.full((TILE,), -float("inf"), tl.float32)
    divisor = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        keys = start + tl.arange(0, TILE)
        tile = head + keys[:, None] * WIDTH + features
        scores = tl.dot(query, tl.trans(tl.load(k + tile))) * scale
        scores = tl.where(keys[None, :] <= queries[:, None], scores, -float("inf"))
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        rescale = tl.exp(largest - new_largest)
        weights = tl.exp(scores - new_largest[:, None])
        divisor = divisor * rescale + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), tl.load(v + tile), total * rescale[:, None])
        largest = new_largest
    tl.store(out + head + queries[:, None] * WIDTH + features, total / divisor[:, None])


@triton.jit
def matmul_fp4(a, a_scales, b, b_scales, c, N, K, TILE: tl.constexpr, TILE_K: tl.constexpr):
    """c = a @ b.T in MXFP4: a byte holds two values, and each 32 along K share a scale."""
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, K, TILE_K):
        pairs = start // 2 + tl.arange(0, TILE_K // 2)
        blocks = start // 32 + tl.arange(0, TILE_K // 32)
        total = tl.dot_scaled(
            tl.load(a + rows[:, None] * (K // 2) + pairs[None, :]),
            tl.load(a_scales + rows[:, None] * (K // 32) + blocks[None, :]),
            "e2m1",
            tl.load(b + columns[None, :] * (K // 2) + pairs[:, None]),
            tl.load(b_scales + columns[:, None] * (K // 32) + blocks[None, :]),
            "e2m1",
            total,
        )
    tl.store(c + rows[:, None] * N + columns[None, :], total)
