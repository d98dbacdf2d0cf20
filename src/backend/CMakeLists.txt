wirespeed_add_layer(
  backend
  USES plan
  SOURCES devices.cpp stages.cpp cpu/apply.cpp cpu/coincide.cpp cpu/condition.cpp
          cpu/convolution.cpp cpu/deconvolve.cpp cpu/device.cpp
          cpu/filter.cpp cpu/frame.cpp cpu/gather.cpp cpu/infer.cpp cpu/network.cpp cpu/select.cpp cpu/threshold.cpp
          cpu/transform.cpp
          gpu/device.cpp gpu/exchange.cpp gpu/frame.cpp gpu/frame_layout.cpp gpu/lanes.cpp gpu/loaded_plan.cpp
          gpu/network.cpp gpu/tables.cpp gpu/tensors.cpp gpu/timeline.cpp
  LIBRARIES OpenMP::OpenMP_CXX system::dnnl ${CMAKE_DL_LIBS})

if(WIRESPEED_HAS_CUDA)
  add_subdirectory(cuda)
endif()
if(WIRESPEED_HAS_OPENCL)
  add_subdirectory(opencl)
endif()
