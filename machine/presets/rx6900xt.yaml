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
  store_cycles: 70                 # fitted to bandwidth
  instruction_prefetch: 2          # documented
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
    fma16: 1                       # fitted to peak
  lds:
    grant: 1KiB                    # documented
    port: 128                      # estimated
    latency: 40                    # estimated
  l1:
    line: 128                      # estimated
    width: 128                     # estimated
    lanes: 32                      # estimated
    latency: 71                    # fitted to latency
    size: 16KiB                    # documented
    pass: 32                       # fitted to bandwidth
    scattered: 2                   # fitted to bandwidth
  scalar_cache:
    latency: 32                    # estimated
  gl1:
    size: 128KiB                   # documented
    latency: 51                    # fitted to latency
  l2:
    size: 4MiB                     # documented
    line: 128                      # estimated
    channels: 16                   # estimated
    read_width: 110                # fitted to bandwidth
    latency: 98                    # fitted to latency
    turnaround: 1.2                # fitted to bandwidth
  l3:
    size: 128MiB                   # documented
    channels: 16                   # estimated
    read_width: 48.2               # fitted to bandwidth
    write_width: 48                # fitted to bandwidth
    latency: 198                   # fitted to latency
    turnaround: 0.8                # fitted to bandwidth
  dram:
    size: 16GiB                    # documented
    bandwidth: 512GB/s             # estimated
    efficiency: 0.985              # fitted to bandwidth
    channels: 16                   # estimated
    banks: 16                      # estimated
    latency: 75ns                  # fitted to latency
  cp:
    slots: 8                       # documented
    workgroup_cycles: 1.2          # fitted to dispatch
    wave_cycles: 1.52              # fitted to dispatch
    engine_backlog: 16             # fitted to dispatch
    dispatch_latency: 1000ns       # fitted to dispatch
    launch_cycles: 130             # fitted to dispatch
    completion_latency: 700ns      # fitted to dispatch
  sdma:
    engines: 4                     # estimated
links:
  pcie:
    bandwidth: 31508MB/s           # estimated
  pcie_peers: false                # estimated
