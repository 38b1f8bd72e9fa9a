# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi300x. `gfxsim show mi300a --resolved` prints them all.
format: 1
extends: mi300x
description: Instinct MI300A APU, CDNA 3, on HBM shared with the host
gpu:
  product: AMD Instinct MI300A
  xcds: 6                          # documented
  shared_memory: true              # documented
  fabric_write_bandwidth: 510GB/s  # fitted
  fabric_reads: 920                # fitted
  write_buffer: 280ns              # fitted
  l3:
    latency: 235                   # fitted
    turnaround: 5.4                # fitted
    placement: scattered           # fitted
  dram:
    size: 128GiB                   # documented
    efficiency: 0.66               # fitted
    latency: 112ns                 # fitted
    write_speed: 0.78              # fitted
    write_batch: 7KiB              # fitted
  sdma:
    xgmi_engines: 10               # estimated
    bandwidth: 58050MB/s           # fitted
    setup: 3600ns                  # fitted
host:
  memcpy: 25GB/s                   # fitted
  pin: 0                           # fitted
  pin_page: 0                      # fitted
  unpin: 0                         # fitted
  unpin_page: 0                    # fitted
  copy_call: 200ns                 # fitted
  wake: 1500ns                     # estimated
links:
  pcie:
    latency: 150ns                 # estimated
  hive: 4                          # documented
  topology: meshx2                 # documented
runtime:
  copy:
    blit_up_to: 16KiB              # fitted
    blit_residual: 14us            # fitted
