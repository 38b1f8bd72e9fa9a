"""A matrix product alone, and beside another process: sharing all CUs, or with half of them each.

With one CU of its rival's half as well, it is far slower: that CU gets a whole shader engine's share of the grid.
"""

machine.prefer("mi50")
terms = param("terms", 4, "of each sum's 1024 that are simulated, a power of two; times are scaled up", min = 1, max = 1024)
cases = param("cases", ["alone", "shared", "halves"], "ways to share", choices = ["alone", "shared", "halves", "uneven"])

half = machine.get("gpu.xcds") * machine.get("gpu.cus") // 2
for case in cases:
    cus, rival_cus = {"halves": (half, half), "uneven": (half + 1, half)}.get(case, (0, 0))
    rival_tile = 0 if case == "alone" else 32
    product = hip.microbenchmark("masked-product", cus = cus, stripe = 2, rival_tile = rival_tile, rival_cus = rival_cus, terms = terms)
    result(case = case, ns = int(product.ns))
