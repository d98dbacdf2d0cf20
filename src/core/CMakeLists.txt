wirespeed_add_layer(
  core
  IN engine
  SOURCES arena.cpp buffer.cpp fft.cpp frame.cpp masks.cpp packed.cpp text.cpp threads.cpp topology.cpp
  STATEFUL installation.cpp log.cpp monitor_link.cpp scope.cpp
  LIBRARIES spdlog::spdlog system::fftw system::hwloc TBB::tbb ${CMAKE_DL_LIBS})
set_source_files_properties(fft.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # or every copy would bring FFTW along
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS WIRESPEED_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  set_source_files_properties(threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
                                                     COMPILE_DEFINITIONS WIRESPEED_THREAD_SANITIZER)
endif()
if(WIRESPEED_HAS_CUDA) # NVTX is headers only, and does nothing unless a profiler is attached
  target_include_directories(wirespeed_core_state SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(scope.cpp PROPERTIES COMPILE_DEFINITIONS WIRESPEED_HAS_NVTX)
endif()
