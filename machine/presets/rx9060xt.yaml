# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in rx9070xt. `gfxsim show rx9060xt --resolved` prints them all.
format: 1
extends: rx9070xt
description: Radeon RX 9060 XT (Navi 44), RDNA 4
gpu:
  product: AMD Radeon RX 9060 XT
  memory_bus: 128                  # documented
  target: gfx1200                  # documented
  clock: 3130MHz                   # documented
  shader_engines: 2                # documented
  cus: 32                          # documented
  l2:
    size: 4MiB                     # documented
    channels: 16                   # estimated
  l3:
    size: 32MiB                    # documented
    channels: 8                    # estimated
  dram:
    bandwidth: 322GB/s             # documented
    channels: 8                    # documented
