wirespeed_add_module(opencl cards.cpp convolution.cpp dense_fft.cpp driver.cpp fft.cpp memory.cpp program.cpp
                     runtime.cpp stream.cpp)
target_compile_definitions(wirespeed_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120 VKFFT_BACKEND=3)
target_include_directories(wirespeed_opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wirespeed_opencl PRIVATE cereal::cereal OpenCL::OpenCL)
set_source_files_properties(dense_fft.cpp PROPERTIES COMPILE_OPTIONS -O0) # VkFFT only writes source text there
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# The driver compiles the kernels, so their text goes into the module. OpenCL C has no namespaces and no files to
# include, and its structs need a typedef; each line keeps its number.
set(shared dialect.hpp ../../rules.hpp ../../conditioning_rules.hpp ../../row_report.hpp arguments.hpp block.cl octet.cl
           centre.cl charge.cl condition.cl infer.cl masks.cl moments.cl pointwise.cl spectra.cl)
list(TRANSFORM shared PREPEND ../gpu/kernels/)
set(literal "")
foreach(path IN LISTS shared ITEMS arguments.hpp convolve.cl mark.cl repack.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE "\n(#pragma once|#include|namespace|using namespace|} // namespace)[^\n]*" "\n" text "\n${text}")
  string(REGEX REPLACE "\nstruct ([A-Za-z]+) {" "\ntypedef struct \\1 \\1; struct \\1 {" text "${text}")
  cmake_path(GET path FILENAME name)
  string(APPEND literal "R\"source(#line 1 \"${name}\"${text})source\"\n")
endforeach()
file(CONFIGURE OUTPUT kernel_source.inc CONTENT "@literal@" @ONLY)
