# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show rx6900xt --resolved` prints them all.
format: 1
description: Radeon RX 6900 XT (Navi 21), RDNA 2
gpu:
  product: AMD Radeon RX 6900 XT
  memory_clock: 1000MHz            # estimated
  memory_bus: 256                  # estimated
  target: gfx1030                  # documented
  clock: 2250MHz                   # estimated
  shader_engines: 4                # estimated
  cus: 80                          # documented
  vgpr_file: 128KiB                # documented
  vgpr_grant: 2KiB                 # documented
  arrays: 2                        # documented
  simds: 2                         # documented
  issue_period: 1                  # estimated
  slots: 16                        # documented
  sgprs: 2048                      # documented
  sharing: 2                       # documented
  inbound_latency: 64              # estimated
  store_cycles: 70                 # fitted
  alu:
    plain: 1                       # documented
    fma32: 1                       # documented
    packed32: 2                    # estimated
    mul32: 4                       # estimated
    int64: 2                       # estimated
    transcendental: 4              # estimated
    slow_scalar: 2                 # estimated
    taken_branch: 32               # documented
    dependent: 4                   # documented
    add64: 16                      # estimated
    mul64: 16                      # estimated
    transcendental64: 32           # estimated
    fma16: 1                       # fitted
  lds:
    grant: 1KiB                    # documented
    port: 128                      # estimated
    latency: 40                    # estimated
  l1:
    line: 128                      # estimated
    width: 128                     # estimated
    lanes: 32                      # estimated
    latency: 71                    # fitted
    size: 16KiB                    # documented
    pass: 32                       # fitted
    scattered: 2                   # fitted
  scalar_cache:
    latency: 32                    # estimated
  gl1:
    size: 128KiB                   # documented
    latency: 51                    # fitted
  l2:
    size: 4MiB                     # documented
    line: 128                      # estimated
    channels: 16                   # estimated
    read_width: 110                # fitted
    latency: 98                    # fitted
    turnaround: 1.2                # fitted
  l3:
    size: 128MiB                   # documented
    channels: 16                   # estimated
    read_width: 48.2               # fitted
    write_width: 48                # fitted
    latency: 198                   # fitted
    turnaround: 0.8                # fitted
  dram:
    size: 16GiB                    # documented
    bandwidth: 512GB/s             # estimated
    efficiency: 0.985              # fitted
    channels: 16                   # estimated
    banks: 16                      # estimated
    latency: 75ns                  # fitted
    turnaround: 1.1ns              # fitted
  cp:
    slots: 8                       # documented
    workgroup_cycles: 1.2          # fitted
    wave_cycles: 1.52              # fitted
    engine_backlog: 16             # fitted
    dispatch_latency: 1000ns       # fitted
    launch_cycles: 130             # fitted
    completion_latency: 700ns      # fitted
  sdma:
    engines: 4                     # estimated
links:
  pcie:
    bandwidth: 31508MB/s           # estimated
  pcie_peers: false                # estimated
