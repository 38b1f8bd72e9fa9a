# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show r9-nano --resolved` prints them all.
format: 1
description: Radeon R9 Nano (Fiji), GCN 3
gpu:
  product: AMD Radeon R9 Nano
  memory_clock: 500MHz             # estimated
  memory_bus: 4096                 # estimated
  target: gfx803                   # documented
  clock: 1000MHz                   # estimated
  shader_engines: 4                # estimated
  cus: 64                          # documented
  slots: 10                        # documented
  vgpr_file: 64KiB                 # documented
  vgpr_grant: 1KiB                 # documented
  sharing: 4                       # documented
  store_cycles: 50                 # estimated
  alu:
    mul32: 16                      # documented
    int64: 8                       # estimated
    add64: 32                      # documented
    mul64: 64                      # documented
    transcendental64: 64           # estimated
    fma32: 16                      # documented
    fma16: 4                       # estimated
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 92                    # estimated
  l2:
    size: 2MiB                     # documented
    line: 64                       # estimated
    channels: 16                   # estimated
    read_width: 64                 # estimated
    latency: 32                    # fitted to kernels
  dram:
    size: 4GiB                     # estimated
    bandwidth: 512GB/s             # estimated
    channels: 32                   # estimated
    banks: 16                      # estimated
    latency: 313ns                 # fitted to kernels
  sdma:
    engines: 2                     # estimated
    queues: 2                      # documented
  cp:
    launch_cycles: 100             # estimated
    engine_backlog: 16             # estimated
links:
  pcie:
    bandwidth: 15754MB/s           # estimated
  pcie_peers: true                 # estimated
  large_bar: true                  # estimated
