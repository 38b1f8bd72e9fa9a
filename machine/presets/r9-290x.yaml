# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show r9-290x --resolved` prints them all.
format: 1
description: Radeon R9 290X (Hawaii), GCN 2
gpu:
  product: AMD Radeon R9 290X
  memory_clock: 1250MHz            # estimated
  memory_bus: 512                  # estimated
  target: gfx701                   # documented
  clock: 1000MHz                   # estimated
  shader_engines: 4                # estimated
  cus: 44                          # estimated
  slots: 10                        # documented
  vgpr_file: 64KiB                 # documented
  vgpr_grant: 1KiB                 # documented
  sgprs: 512                       # estimated
  sharing: 4                       # estimated
  store_cycles: 50                 # estimated
  alu:
    mul32: 16                      # documented
    int64: 8                       # estimated
    add64: 16                      # documented
    mul64: 32                      # documented
    transcendental64: 64           # estimated
  l1:
    size: 16KiB                    # documented
    line: 64                       # estimated
    latency: 116                   # estimated
  l2:
    size: 1MiB                     # estimated
    line: 64                       # estimated
    channels: 16                   # estimated
    read_width: 64                 # estimated
    latency: 70                    # estimated
  dram:
    size: 4GiB                     # estimated
    bandwidth: 320GB/s             # estimated
    efficiency: 0.82               # estimated
    channels: 16                   # estimated
    banks: 16                      # estimated
    latency: 200ns                 # estimated
  cp:
    runlist: false                 # documented
    launch_cycles: 100             # estimated
    engine_backlog: 16             # estimated
  sdma:
    engines: 2                     # estimated
    queues: 2                      # documented
links:
  pcie:
    bandwidth: 15754MB/s           # estimated
  pcie_peers: false                # estimated
  large_bar: false                 # estimated
