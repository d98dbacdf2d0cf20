wirespeed_add_layer(
  core
  SOURCES buffer.cpp fft.cpp frame.cpp installation.cpp log.cpp masks.cpp monitor_link.cpp scope.cpp text.cpp threads.cpp
          topology.cpp
  LIBRARIES spdlog::spdlog system::fftw3 system::fftw3f system::hwloc TBB::tbb ${CMAKE_DL_LIBS})
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS WIRESPEED_VERSION="${PROJECT_VERSION}")
if(WIRESPEED_HAS_CUDA) # NVTX is headers only, and does nothing unless a profiler is attached
  target_include_directories(wirespeed_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(scope.cpp PROPERTIES COMPILE_DEFINITIONS WIRESPEED_HAS_NVTX)
endif()
