# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show kaveri --resolved` prints them all.
format: 1
description: A10-7850K APU, GCN 2, on DDR3 shared with the host
gpu:
  product: AMD Radeon R7 Graphics
  memory_clock: 1066MHz            # estimated
  memory_bus: 128                  # estimated
  target: gfx700                   # documented
  clock: 720MHz                    # estimated
  shader_engines: 1                # estimated
  cus: 8                           # estimated
  shared_memory: true              # documented
  slots: 10                        # documented
  vgpr_file: 64KiB                 # documented
  vgpr_grant: 1KiB                 # documented
  sgprs: 512                       # estimated
  sharing: 4                       # estimated
  store_cycles: 50                 # estimated
  alu:
    mul32: 16                      # documented
    int64: 8                       # estimated
    add64: 32                      # documented
    mul64: 64                      # documented
    transcendental64: 64           # estimated
    fma32: 16                      # documented
  l1:
    size: 16KiB                    # documented
    line: 64                       # estimated
    latency: 116                   # estimated
  l2:
    size: 512KiB                   # estimated
    line: 64                       # estimated
    channels: 4                    # estimated
    read_width: 64                 # estimated
    latency: 70                    # estimated
  dram:
    size: 16GiB                    # estimated
    bandwidth: 34GB/s              # estimated
    efficiency: 0.75               # estimated
    channels: 2                    # estimated
    banks: 16                      # estimated
    row: 8KiB                      # estimated
    latency: 250ns                 # estimated
  tlb:
    page: 4KiB                     # estimated
    host_page: 4KiB                # estimated
  sdma:
    engines: 2                     # estimated
    queues: 2                      # documented
    bandwidth: 12GB/s              # estimated
  cp:
    launch_cycles: 100             # estimated
    engine_backlog: 16             # estimated
host:
  memcpy: 5GB/s                    # estimated
links:
  pcie:
    latency: 150ns                 # estimated
  pcie_peers: false                # estimated
