"""Autotunes a half-precision matrix product, checks it, and prints the best configuration.

    gfxsim sweep --vary machine=mi300x,mi355x --out tuned -- python autotune.py [SIZE]
"""
import sys

import numpy as np
import triton

import device
import kernels

size = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
if size <= 0 or size % 256:
    sys.exit("the size must be a multiple of 256")

configs = [
    triton.Config({"TILE_M": m, "TILE_N": n, "TILE_K": k}, num_warps=warps, num_stages=2)
    for m, n, k, warps in [(32, 32, 64, 2), (64, 64, 64, 4), (128, 128, 64, 4), (256, 128, 32, 8)]
]
matmul = triton.autotune(configs, key=["N", "K"])(kernels.matmul)

a, b = np.random.default_rng(1).standard_normal((2, size, size)).astype(np.float16)
c = device.Array(np.zeros((size, size), np.float32))
matmul[lambda tiles: (size // tiles["TILE_M"], size // tiles["TILE_N"])](device.Array(a), device.Array(b), c, size, size)
np.testing.assert_allclose(c.numpy(), a.astype(np.float32) @ b.astype(np.float32), rtol=1e-4, atol=1e-2)

best = matmul.best_config
seconds = matmul.configs_timings[best][0] / 1e3
print(", ".join(f"{name} = {value}" for name, value in {**best.kwargs, "warps": best.num_warps}.items()))
print(f"time = {seconds * 1e6:.2f} us, rate = {2 * size**3 / seconds / 1e12:.1f} TFLOP/s")
