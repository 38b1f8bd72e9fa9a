"""A kernel's required size and hints, as its code object keeps them.

Each hint is queried for its size and then its data. A hint never constrains a launch; a required size does.
"""

block = param("block", 64, "work-items in the group that each kernel is launched with", min = 1, max = 256)

module = hip.module("gfxsim:kernels/opencl.hsaco")
size = hip.malloc(4)

for name in ["hinted", "required", "plain"]:
    kernel = module.kernel(name)
    group, vector = kernel.hint("work_group_size_hint"), kernel.hint("vec_type_hint")
    refusal = hip.attempt(lambda: hip.launch(kernel, grid = 1, block = block, args = [size]))
    print("%s: %r; a group of %d %s" % (name, kernel.attributes(), block, "is refused" if refusal else "runs"))
    result(
        kernel = name,
        attributes = kernel.attributes(),
        work_group_size_hint = "%dx%dx%d" % group.value,
        work_group_size_hint_bytes = group.size,
        vec_type_hint = vector.value,
        vec_type_hint_bytes = vector.size,
        launched = refusal == None,
    )
    check((refusal != None) == (name == "required"), "only a required size may refuse a launch")
    if not refusal:
        check_equal(hip.download(size, "u32")[0], block, "the size that %s ran with" % name)
