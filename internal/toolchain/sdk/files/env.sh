# Source this file to have build systems use this SDK in place of ROCm.
export ROCM_PATH={{quote .Dir}}
export HIP_PATH="$ROCM_PATH" HIP_PLATFORM=amd
export PATH="$ROCM_PATH/bin:$PATH"
export CMAKE_PREFIX_PATH="$ROCM_PATH${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
# So that gfxsim itself, as for hiprtc, compiles with the same tools.
export GFXSIM_CLANG={{quote .Clang}}
export HIP_DEVICE_LIB_PATH={{quote .DeviceLibraries}}
