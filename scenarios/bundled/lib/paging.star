"""What the scenarios of unified memory share."""

ITEM = 16  # bytes that a work-item handles

def share(size, percent):
    """Returns a share of some bytes, in whole items."""
    return size * percent // 100 // ITEM * ITEM

def incrementer():
    """Returns a function that launches a kernel which adds 1 to each word of some bytes."""
    kernel = hip.module("gfxsim:kernels/streams.hsaco").kernel("increment")

    def increment(p, size):
        hip.launch(kernel, items = size // ITEM, block = 256, args = [p, size // ITEM])

    return increment

def check_all(values, want):
    check(values.min() == want and values.max() == want, "every word should be %d" % want)
