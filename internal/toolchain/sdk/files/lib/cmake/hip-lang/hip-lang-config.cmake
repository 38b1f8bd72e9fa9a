# What enable_language(HIP) loads. CMake links every target that has HIP sources with the runtime named here.
get_filename_component(_hip_lang_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device SHARED IMPORTED)
  set_target_properties(hip-lang::device PROPERTIES
    IMPORTED_LOCATION "${_hip_lang_root}/lib/libamdhip64.so"
    IMPORTED_SONAME libamdhip64.so.{{.Version.Major}})
endif()
unset(_hip_lang_root)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
