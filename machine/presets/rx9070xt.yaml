# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in rx7900xtx. `gfxsim show rx9070xt --resolved` prints them all.
format: 1
extends: rx7900xtx
description: Radeon RX 9070 XT (Navi 48), RDNA 4
gpu:
  product: AMD Radeon RX 9070 XT
  memory_clock: 1258MHz            # documented
  memory_bus: 256                  # documented
  target: gfx1201                  # documented
  clock: 2970MHz                   # documented
  shader_engines: 4                # documented
  cus: 64                          # documented
  alu:
    add64: 32                      # fitted
    mul64: 32                      # fitted
    transcendental64: 32           # fitted
    taken_branch: 15               # fitted
    untaken_branch: 9              # fitted
  barrier:
    latency: 25                    # fitted
    wgp_latency: 67                # fitted
  lds:
    latency: 31                    # fitted
  l1:
    latency: 79                    # fitted
    width: 64B                     # fitted
  gl1:
    size: 0B                       # documented
  l2:
    size: 8MiB                     # documented
    channels: 32                   # estimated
    read_width: 72                 # fitted
    latency: 162                   # fitted
  l3:
    size: 64MiB                    # documented
    channels: 16                   # estimated
    read_width: 41                 # fitted
    write_width: 41                # estimated
    latency: 130                   # fitted
  dram:
    size: 16GiB                    # documented
    bandwidth: 644GB/s             # documented
    efficiency: 0.985              # fitted
    write_speed: 0.92              # fitted
    channels: 16                   # documented
    latency: 35ns                  # fitted
  cp:
    dispatch_latency: 500ns        # fitted
    completion_latency: 400ns      # fitted
    wave_cycles: 0.93              # fitted
    workgroup_cycles: 0.51         # fitted
links:
  pcie:
    bandwidth: 63015MB/s           # documented
host:
  wake: 12600ns                    # fitted
runtime:
  launch: 390ns                    # fitted
