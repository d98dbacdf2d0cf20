find_package(GTest REQUIRED)
wirespeed_find_library(rapidcheck rapidcheck.h)

add_executable(
  wirespeed_tests
  api/adapter_test.cpp
  core/core_test.cpp
  detector/description_test.cpp detector/pdhd_test.cpp detector/shipped_test.cpp
  engine/async_test.cpp engine/device_pool_test.cpp engine/guest_test.cpp engine/masks_test.cpp
  engine/processor_test.cpp engine/windows_test.cpp
  files/charge_store_test.cpp files/journal_test.cpp files/mapped_file_test.cpp
  io/archive_test.cpp io/disk_cache_test.cpp io/resume_test.cpp
  network/bands_test.cpp network/torchscript_test.cpp
  node/load_test.cpp node/sweeps_test.cpp
  runtime/cpu_fft_test.cpp runtime/narrow_convolution_test.cpp
  sim/simulator_test.cpp
  steps/awkward_frame.cpp steps/coincide_test.cpp steps/conditioning_test.cpp steps/gather_test.cpp
  steps/pickup_test.cpp steps/plan_test.cpp steps/slow_conditioning.cpp steps/slow_refinement.cpp
  steps/slow_stages.cpp steps/stages_test.cpp steps/toy_models.cpp
  support/packing.cpp support/slow_network.cpp support/support.cpp support/toy_processor.cpp)
target_include_directories(wirespeed_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/plugins)
# Two layers, not all the tools, so that a build with sanitizers need not compile the rest.
target_link_libraries(wirespeed_tests PRIVATE wirespeed_c wirespeed_files wirespeed_node_layer wirespeed_sim_layer
                                              GTest::gmock GTest::gtest_main system::rapidcheck)
wirespeed_use_engine(wirespeed_tests)
foreach(module wirespeed_cuda wirespeed_opencl) # the tests skip a module of another build
  if(TARGET ${module})
    add_dependencies(wirespeed_tests ${module})
  endif()
endforeach()
target_compile_options(wirespeed_tests PRIVATE $<$<CONFIG:Release>:-O1>) # quicker to compile
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           WIRESPEED_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# For ThreadSanitizer, which then need not build more than the engine.
add_executable(wirespeed_thread_tests EXCLUDE_FROM_ALL engine/async_test.cpp support/support.cpp support/toy_processor.cpp)
target_include_directories(wirespeed_thread_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(wirespeed_thread_tests PRIVATE wirespeed_settings fmt::fmt GTest::gmock GTest::gtest_main)
set_target_properties(wirespeed_thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
wirespeed_use_engine(wirespeed_thread_tests)

add_executable(wirespeed_c_program api/program.c)
target_link_libraries(wirespeed_c_program PRIVATE wirespeed_c)
set_target_properties(wirespeed_c_program PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
add_test(NAME c_program COMMAND wirespeed_c_program)

add_subdirectory(fuzz)
add_subdirectory(node)

include(GoogleTest)
gtest_discover_tests(wirespeed_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES ENVIRONMENT WIRESPEED_CACHE=${PROJECT_BINARY_DIR}/test-cache
                                ENVIRONMENT_MODIFICATION RC_PARAMS=set:seed=1)
