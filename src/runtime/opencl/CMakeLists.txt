wirespeed_add_module(opencl cards.cpp convolution.cpp dense_fft.cpp driver.cpp fft.cpp memory.cpp program.cpp
                     runtime.cpp stream.cpp)
target_compile_definitions(wirespeed_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120 VKFFT_BACKEND=3)
target_include_directories(wirespeed_opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wirespeed_opencl PRIVATE cereal::cereal OpenCL::OpenCL)
set_source_files_properties(dense_fft.cpp PROPERTIES COMPILE_OPTIONS -O0) # VkFFT only writes source text there
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# The driver compiles the kernels, so their text goes into the module. OpenCL C has no files to include, so each comes
# once, after those that it names. It has no namespaces, and its structs need a typedef. Each line keeps its number.
function(embed path)
  if(path IN_LIST embedded OR NOT path MATCHES "(\\.cl|(arguments|rules|dialect)\\.hpp)$")
    return()
  endif()
  list(APPEND embedded ${path})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${path})
  file(READ ${PROJECT_SOURCE_DIR}/src/${path} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(include IN LISTS includes)
    embed(${include})
  endforeach()
  string(REGEX REPLACE "\n(#pragma once|#include|namespace|using namespace|} // namespace)[^\n]*" "\n" text "\n${text}")
  string(REGEX REPLACE "\nstruct ([A-Za-z]+) {" "\ntypedef struct \\1 \\1; struct \\1 {" text "${text}")
  set(literal "${literal}R\"source(#line 1 \"${path}\"${text})source\"\n" PARENT_SCOPE)
  set(embedded ${embedded} PARENT_SCOPE)
endfunction()

foreach(path runtime/opencl/convolve.cl runtime/opencl/event.cl runtime/opencl/repack.cl ${step_kernels} ${layer_kernels})
  embed(${path})
endforeach()
file(CONFIGURE OUTPUT kernel_source.inc CONTENT "@literal@" @ONLY)
