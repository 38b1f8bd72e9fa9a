# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in rx6900xt. `gfxsim show rx7900xtx --resolved` prints them all.
format: 1
extends: rx6900xt
description: Radeon RX 7900 XTX (Navi 31), RDNA 3
gpu:
  product: AMD Radeon RX 7900 XTX
  memory_clock: 1249MHz            # estimated
  memory_bus: 384                  # estimated
  target: gfx1100                  # documented
  clock: 2500MHz                   # estimated
  shader_engines: 6                # documented
  cus: 96                          # documented
  vgpr_file: 192KiB                # documented
  vgpr_grant: 3KiB                 # documented
  alu:
    add64: 32                      # estimated
    mul64: 32                      # estimated
    transcendental64: 64           # estimated
  l1:
    size: 32KiB                    # documented
  gl1:
    size: 256KiB                   # documented
  l2:
    size: 6MiB                     # documented
    channels: 24                   # estimated
  l3:
    size: 96MiB                    # documented
    channels: 24                   # estimated
    read_width: 60                 # estimated
    write_width: 60                # estimated
    latency: 150                   # fitted to latency
  dram:
    size: 24GiB                    # documented
    bandwidth: 960GB/s             # estimated
    efficiency: 0.92               # estimated
    channels: 24                   # estimated
  cp:
    runlist: false                 # documented
    completion_latency: 650ns      # fitted to dispatch
    signal_latency: 4100ns         # fitted to host-calls
  sdma:
    engines: 2                     # documented
    queues: 6                      # documented
runtime:
  sync_residual: 6900ns            # fitted to dispatch and host-calls, a residual
