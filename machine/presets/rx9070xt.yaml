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
    add64: 32                      # fitted to instructions
    mul64: 32                      # fitted to instructions
    transcendental64: 32           # fitted to instructions
    taken_branch: 15               # fitted to instructions
    untaken_branch: 9              # fitted to instructions
  barrier:
    latency: 25                    # fitted to instructions
    wgp_latency: 67                # fitted to instructions
  lds:
    latency: 31                    # fitted to lds
  l1:
    latency: 79                    # fitted to latency
    width: 64B                     # fitted to bandwidth
  gl1:
    size: 0B                       # documented
  l2:
    size: 8MiB                     # documented
    channels: 32                   # estimated
    read_width: 72                 # fitted to bandwidth
    latency: 162                   # fitted to latency
  l3:
    size: 64MiB                    # documented
    channels: 16                   # estimated
    read_width: 41                 # fitted to bandwidth
    write_width: 41                # estimated
    latency: 130                   # fitted to latency
  dram:
    size: 16GiB                    # documented
    bandwidth: 644GB/s             # documented
    efficiency: 0.985              # fitted to bandwidth
    write_speed: 0.92              # fitted to bandwidth
    channels: 16                   # documented
    latency: 35ns                  # fitted to latency
  cp:
    wave_cycles: 0.93              # fitted to host-calls
    workgroup_cycles: 0.51         # fitted to host-calls
links:
  pcie:
    bandwidth: 63015MB/s           # documented
runtime:
  launch: 390ns                    # fitted to host-calls
