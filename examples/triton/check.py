"""Compares Triton kernels with NumPy: those that are named, or else all that the GPU has instructions for.

    gfxsim exec --machine mi355x -- python check.py [softmax] [matmul] [attention] [fp4]
"""
import sys

import numpy as np
import triton

import kernels
from device import Array

random = np.random.default_rng(1)


def softmax_of(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def softmax():
    x = 4 * random.standard_normal((96, 781), np.float32)
    y = Array(np.zeros_like(x))
    kernels.softmax[(len(x),)](Array(x), y, x.shape[1], TILE=1024)
    return y.numpy(), softmax_of(x.astype(np.float64)), 1e-6


def matmul():
    m, n, k, tile = 256, 192, 320, 64
    a = random.standard_normal((m, k)).astype(np.float16)
    b = random.standard_normal((k, n)).astype(np.float16)
    c = Array(np.zeros((m, n), np.float32))
    kernels.matmul[(m // tile, n // tile)](Array(a), Array(b), c, n, k, TILE_M=tile, TILE_N=tile, TILE_K=tile)
    return c.numpy(), a.astype(np.float64) @ b.astype(np.float64), 1e-5


def attention():
    heads, length, width, tile = 2, 256, 64, 64
    q, k, v = random.standard_normal((3, heads, length, width)).astype(np.float16)
    out = Array(np.zeros(q.shape, np.float32))
    scale = width**-0.5
    kernels.attention[(length // tile, heads)](Array(q), Array(k), Array(v), out, length, scale, WIDTH=width, TILE=tile)
    scores = q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) * scale
    weights = softmax_of(np.where(np.tri(length, dtype=bool), scores, -np.inf))
    return out.numpy(), weights @ v, 1e-3  # the kernel rounds its weights to float16


def mxfp4(rows, columns):
    """Returns random packed values, their scales, and what they stand for by the OCP's microscaling formats."""
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    exponent_bias, block = 127, 32
    codes = random.integers(0, 16, (rows, columns), np.uint8)
    scales = random.integers(exponent_bias - 3, exponent_bias + 3, (rows, columns // block), np.uint8)
    values = np.concatenate([magnitudes, -magnitudes])[codes] * np.repeat(2.0 ** (scales.astype(int) - exponent_bias), block, 1)
    return Array(codes[:, 0::2] | codes[:, 1::2] << 4), Array(scales), values


def fp4():
    m, n, k, tile = 128, 192, 512, 64
    a, a_scales, a_values = mxfp4(m, k)
    b, b_scales, b_values = mxfp4(n, k)
    c = Array(np.zeros((m, n), np.float32))
    kernels.matmul_fp4[(m // tile, n // tile)](a, a_scales, b, b_scales, c, n, k, TILE=tile, TILE_K=128)
    return c.numpy(), a_values @ b_values.T, 1e-6


checks = {check.__name__: check for check in (softmax, matmul, attention, fp4)}
has_fp4 = triton.runtime.driver.active.get_current_target().arch == "gfx950"
for name in sys.argv[1:] or [name for name in checks if name != "fp4" or has_fp4]:
    got, want, tolerance = checks[name]()
    error = np.abs(got - want).max() / np.abs(want).max()
    print(f"{name} error: {error:.1e}")
    if not error <= tolerance:
        sys.exit(f"{name} differs from NumPy by more than {tolerance} of its largest value")
