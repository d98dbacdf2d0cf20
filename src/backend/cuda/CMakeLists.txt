add_library(
  wirespeed_cuda MODULE
  convolution.cpp device.cpp exchange.cpp fft.cpp frame.cpp frame_layout.cpp lanes.cpp loaded_plan.cpp
  narrow_convolution.cpp network.cpp replay.cpp runtime.cpp timeline.cpp
  apply.cu coincide.cu condition.cu deconvolve.cu filter.cu infer.cu narrow.cu
  normalise.cu pointwise.cu threshold.cu transform.cu)
set_target_properties(
  wirespeed_cuda
  PROPERTIES OUTPUT_NAME cuda
             PREFIX ""
             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/wirespeed
             INSTALL_RPATH "$ORIGIN/..;${CUDAToolkit_LIBRARY_DIR};/usr/local/cuda/lib64")
target_compile_definitions(wirespeed_cuda PRIVATE WIRESPEED_VERSION="${PROJECT_VERSION}")
target_compile_options(wirespeed_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_options(wirespeed_cuda PRIVATE LINKER:--no-undefined)
target_link_libraries(wirespeed_cuda PRIVATE wirespeed CUDA::cudart_static CUDA::cudnn CUDA::cufft)
install(TARGETS wirespeed_cuda LIBRARY DESTINATION lib/wirespeed)
