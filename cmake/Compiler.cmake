# Settings shared by every target of ours.

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

add_library(wirespeed_settings INTERFACE)
target_include_directories(wirespeed_settings INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Without fused multiply-adds, the baseline, AVX2 and AVX-512 versions of a loop round alike. Nothing looks at
# errno or at floating-point flags, and loops with a condition vectorise only if the compiler knows that.
set(host_flags -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers
               -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition -fopenmp-simd)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND host_flags -Wno-subobject-linkage) # it takes every file of a batch for a header
endif()
set(device_flags -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers -lineinfo)
if(WIRESPEED_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND device_flags -Werror=all-warnings)
endif()
target_compile_options(wirespeed_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>"
                                                    "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")
