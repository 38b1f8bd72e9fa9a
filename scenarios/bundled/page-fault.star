"""The loop shader with a stray scalar load faults on gfx11, while another process runs it without.

The load's descriptor is made of registers that nothing has set. Why older chips let it pass is not
documented, so there gpu.cp.stale_sgprs decides.
"""

load("gfxsim:lib/scheduling.star", "generation")

machine.prefer("rx7900xtx")
groups = param("groups", 8, "one-item workgroups", min = 1)

tenants = {"loop": hip, "loop_stray": hip.process()}
for name, tenant in tenants.items():
    tenant.launch(tenant.shader("loop").kernel(name), grid = groups, block = 1)

for name in ["loop_stray", "loop"]:
    error = hip.attempt(tenants[name].synchronize)
    print("%s: %s" % (name, error.message if error else "ran to its end"))
    result(kernel = name, faulted = error != None, status = error.code if error else "hipSuccess")
    expected = name == "loop_stray" and (generation() >= 11 or machine.get("gpu.cp.stale_sgprs"))
    check((error != None) == expected, "%s should %s" % (name, "fault" if expected else "not fault"))
