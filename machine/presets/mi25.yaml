# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show mi25 --resolved` prints them all.
format: 1
description: Instinct MI25 (Vega 10), GCN 5
gpu:
  product: Radeon Instinct MI25
  memory_clock: 945MHz             # estimated
  memory_bus: 2048                 # estimated
  target: gfx900                   # documented
  clock: 1500MHz                   # estimated
  shader_engines: 4                # estimated
  cus: 64                          # documented
  slots: 10                        # documented
  vgpr_file: 64KiB                 # documented
  vgpr_grant: 1KiB                 # documented
  sharing: 3                       # documented
  store_cycles: 50                 # estimated
  alu:
    mul32: 16                      # documented
    int64: 8                       # estimated
    add64: 32                      # documented
    mul64: 64                      # documented
    transcendental64: 64           # estimated
    fma32: 4                       # estimated
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 116                   # estimated
  l2:
    size: 4MiB                     # estimated
    line: 64                       # documented
    channels: 16                   # estimated
    read_width: 64                 # documented
    latency: 110                   # estimated
  dram:
    size: 16GiB                    # documented
    bandwidth: 484GB/s             # estimated
    efficiency: 0.88               # fitted to copies
    channels: 16                   # estimated
    latency: 180ns                 # estimated
  sdma:
    engines: 2                     # estimated
    queues: 2                      # documented
    setup: 6500ns                  # fitted to copies
  cp:
    launch_cycles: 100             # estimated
    engine_backlog: 16             # estimated
    doorbell_latency: 9500ns       # fitted to dispatch, a residual
links:
  pcie:
    bandwidth: 15754MB/s           # estimated
host:
  copy_call: 10us                  # fitted to copies, a residual
