"""Scale a vector, then preempt a kernel."""
n = param("n", 64, "elements", min = 1, max = 1 * MiB)
label = param("label", "=a, \"b\"", "text for the results")
machine.prefer("mi210", "gpus=2")
check_equal(machine.get("gpu.l2.size"), 2 * MiB)

module = hip.module("gfxsim:kernels/scale.hsaco")
scale = module.kernel("scale")
values = array.random("f32", n, seed = 1)
x = hip.upload(values)
start = hip.event().record()
hip.launch(scale, items = n, block = 64, args = [2.0, x, n])
stop = hip.event().record()
check_close(hip.download(x, "f32"), 2 * values, "scaled", rtol = 1e-6)

stream = hip.stream(own_queue = True)
hip.launch(hip.shader("spin").kernel("spin"), grid = 1, block = 64, args = [None, None, 2000], stream = stream)
hip.sleep(50 * us)
stream.dequeue()
check_equal(stream.status().saved_waves, 1)
stream.requeue()
hip.synchronize()
result(n = n, label = label, time_ns = hip.elapsed(start, stop))

for value, names in [
    (hip, "attempt can_access_peer copy_ext device device_count disable_peer_access download elapsed enable_peer_access event exit free host_malloc host_register host_unregister launch link local malloc malloc_fine_grained malloc_managed malloc_pitch mem_info memcpy memcpy_2d memcpy_2d_async memcpy_3d memcpy_3d_async memcpy_async memset memset_async module now opencl_info peek pointer poke process properties reset resource set_device set_scheduling shader sleep staging stream synchronize transfers upload usage wait_event"),
    (array, "arange full load_npy of random zeros"),
    (machine, "get prefer"),
    (stream, "await_resumed dequeue destroy done id requeue saved_waves set_cus set_priority status synchronize"),
    (start, "destroy done record synchronize time"),
    (module, "kernel unload variable"),
    (scale, "attributes hint"),
    (x, "address nbytes read write"),
    (values, "astype copy dtype max min nbytes save_npy sum view"),
    (hip.properties(), "arch arch_name build clock_khz constant_memory cooperative_launch features global_memory integrated l1_line l1_size l2_size large_bar major max_grid max_threads_per_block max_threads_per_multiprocessor max_workgroup memory_bus_width memory_channels memory_clock_khz minor multiprocessors name pci_bus preferred_workgroup printf_buffer regs_per_block shared_memory_per_block shared_memory_per_multiprocessor simds_per_multiprocessor split_workgroup svm_capabilities timestamp_frequency warp_size"),
]:
    for name in names.split():
        check(hasattr(value, name), "there is no " + name)
