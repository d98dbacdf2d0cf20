wirespeed_add_module(
  cuda
  arrays.cpp convolution.cpp driver.cpp fft.cpp kernel_table.cpp narrow_convolution.cpp replay.cpp runtime.cpp stream.cpp
  array_kernels.cu float_kernels.cu half_kernels.cu narrow.cu)
set_source_files_properties(array_kernels.cu float_kernels.cu half_kernels.cu narrow.cu
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # each has its own type of element
set_property(TARGET wirespeed_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)
target_compile_options(wirespeed_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_libraries(wirespeed_cuda PRIVATE CUDA::cudart_static CUDA::cudnn CUDA::cufft)
