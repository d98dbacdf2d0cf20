# wirespeed_cuda_kernels(<name> <element type> <file>...): the shared kernels as a CUDA source, for one type of tensor.
function(wirespeed_cuda_kernels name element)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" includes ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cu
       CONTENT "#define WIRESPEED_ELEMENT ${element}\n#include \"runtime/gpu/kernels/dialect.hpp\"\n${includes}")
endfunction()

wirespeed_cuda_kernels(float_kernels float ${step_kernels} ${layer_kernels})
wirespeed_cuda_kernels(half_kernels __half steps/infer/kernels.cl steps/infer/halves.cl ${layer_kernels})
set(kernels array_kernels.cu narrow.cu ${CMAKE_CURRENT_BINARY_DIR}/float_kernels.cu
            ${CMAKE_CURRENT_BINARY_DIR}/half_kernels.cu)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # each has its own type of element

wirespeed_add_module(cuda arrays.cpp convolution.cpp driver.cpp fft.cpp graph_cache.cpp kernel_table.cpp
                     narrow_convolution.cpp runtime.cpp stream.cpp ${kernels})
set_property(TARGET wirespeed_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)
set(cuda_flags --expt-relaxed-constexpr -ftz=true -prec-div=false -prec-sqrt=false) # two roundings are close enough
target_compile_options(wirespeed_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_link_libraries(wirespeed_cuda PRIVATE CUDA::cudart_static CUDA::cudnn CUDA::cufft)
