scale = hip.module("gfxsim:kernels/scale.hsaco").kernel("scale")
