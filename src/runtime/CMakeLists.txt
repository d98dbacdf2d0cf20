include(${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake)

wirespeed_add_layer(
  runtime
  IN engine
  USES network
  SOURCES devices.cpp dump.cpp frame_job.cpp layout.cpp ${build_id_source}
          cpu/convolution.cpp cpu/device.cpp cpu/gather.cpp cpu/lane_fft.cpp cpu/narrow_convolution.cpp cpu/network.cpp
          cpu/row_fft.cpp cpu/select.cpp cpu/strip_loops.cpp
          gpu/block_fft.cpp gpu/device.cpp gpu/inputs.cpp gpu/lanes.cpp gpu/network.cpp gpu/recorder.cpp gpu/staging.cpp
          gpu/tables.cpp gpu/tensors.cpp gpu/timeline.cpp gpu/write_check.cpp
  LIBRARIES OpenMP::OpenMP_CXX system::dnnl ${CMAKE_DL_LIBS})
# A module copies these two, and should not get the rest with them.
set_source_files_properties(gpu/tensors.cpp ${build_id_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Each module compiles all of these. They are found, so that a new step need not be listed.
file(GLOB step_kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ../steps/*/kernels.cl)
set(layer_kernels runtime/gpu/kernels/moments.cl runtime/gpu/kernels/pointwise.cl)
if(WIRESPEED_HAS_CUDA)
  add_subdirectory(cuda)
endif()
if(WIRESPEED_HAS_OPENCL)
  add_subdirectory(opencl)
endif()
add_subdirectory(triton)
