# What find_package(hip) loads. hip::host is the runtime API; hip::device also compiles C++ sources as HIP.
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(_hip_name hip HIP)
  set(${_hip_name}_VERSION {{.Version}})
  set(${_hip_name}_VERSION_MAJOR {{.Version.Major}})
  set(${_hip_name}_VERSION_MINOR {{.Version.Minor}})
  set(${_hip_name}_VERSION_PATCH {{.Version.Patch}})
  set(${_hip_name}_INCLUDE_DIR "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_INCLUDE_DIRS "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip_name}_LIB_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/lib")
  set(${_hip_name}_BIN_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/bin")
  set(${_hip_name}_HIPCC_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipcc")
  set(${_hip_name}_HIPCONFIG_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipconfig")
  set(${_hip_name}_LIBRARIES hip::host hip::device)
  set(${_hip_name}_LIBRARY hip::host hip::device)
endforeach()
unset(_hip_name)

if(AMDGPU_TARGETS)
  set(GPU_TARGETS "${AMDGPU_TARGETS}" CACHE STRING "The GPUs to compile for")
else()
  set(GPU_TARGETS "{{join .Targets ";"}}" CACHE STRING "The GPUs to compile for")
endif()

if(TARGET hip::host)
  return()
endif()

add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${HIP_PACKAGE_PREFIX_DIR}/lib/libamdhip64.so"
  IMPORTED_SONAME libamdhip64.so.{{.Version.Major}}
  INTERFACE_INCLUDE_DIRECTORIES "${HIP_PACKAGE_PREFIX_DIR}/include"
  INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)

add_library(hip::host INTERFACE IMPORTED)
set_target_properties(hip::host PROPERTIES INTERFACE_LINK_LIBRARIES hip::amdhip64)

add_library(hip::device INTERFACE IMPORTED)
set_target_properties(hip::device PROPERTIES
  INTERFACE_LINK_LIBRARIES hip::host
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip>")
foreach(_hip_target IN LISTS GPU_TARGETS)
  set_property(TARGET hip::device APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:--offload-arch=${_hip_target}>")
  # Only the link of -fgpu-rdc objects needs the targets, and only clang takes them.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set_property(TARGET hip::device APPEND PROPERTY INTERFACE_LINK_LIBRARIES --hip-link "--offload-arch=${_hip_target}")
  endif()
endforeach()
unset(_hip_target)
