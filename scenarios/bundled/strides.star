"""Bandwidth of one CU's L1 against the stride between lanes, which shows its tag and data banks."""

strides = param("strides", [0, 1, 2, 3, 4, 5, 8, 16, 32], "elements from one lane to the next", min = 0, max = 4096)
elements = param("elements", ["float", "double"], "types", choices = ["float", "double"])

for element in elements:
    for stride in strides:
        result(element = element, stride = stride, bytes_per_cycle = hip.microbenchmark("strides", stride = stride, element = element).bytes_per_cycle)
