a = array.arange("i16", 6)
check_equal([a.dtype, a.nbytes, len(a), a[-1]], ["i16", 12, 6, 5])
check_equal(list(a[::-2]), [5, 3, 1])
check_equal(10 - a * a, [10, 9, 6, 1, -6, -15])
check_equal([(a - 3).min(), a.max(), a.sum()], [-3, 5, 15])
check_equal(array.full("u8", 3, 200) + 100, [44, 44, 44], "integers wrap")
check_equal(array.full("u64", 2, (1 << 64) - 1).sum(), (1 << 65) - 2)
check_equal(array.of("f32", [1, -2]).view("u32"), [0x3f800000, 0xc0000000])
check_equal(array.of("f16", [1.5]).view("u16"), [0x3e00])
check_equal(array.of("f32", [1 << 24]) + 1, [1 << 24], "floats round in their own type")
check_equal(array.of("f64", [-1.9, 2.9]).astype("i8"), [-1, 2])

copy, view = a.copy(), a[1:3]
view[0] = 9
check_equal([a[1], copy[1]], [9, 1])
check(a != copy and a == a.copy())

r = array.random("f32", 10000, seed = 1)
check(r.min() >= 0 and r.max() < 1)
check_close(r.sum() / len(r), 0.5, atol = 0.02)
check(r == array.random("f32", 10000, seed = 1) and r != array.random("f32", 10000, seed = 2))
check_equal(sorted(set(array.random("i32", 200, low = -2, high = 2))), [-2, -1, 0, 1])

# NumPy wrote these, each from arange(6).reshape(2, 3).
for name in ["plain", "big-endian", "fortran", "version2"]:
    check_equal(array.load_npy("data/%s.npy" % name), range(6), name)
