find_package(GTest REQUIRED)
wirespeed_find_library(rapidcheck rapidcheck.h)

add_executable(
  wirespeed_tests
  backend/slow_conditioning.cpp backend/slow_stages.cpp backend/stages_test.cpp backend/toy_models.cpp
  chain/device_pool_test.cpp chain/processor_test.cpp chain/windows_test.cpp
  core/core_test.cpp
  detector/description_test.cpp detector/pdhd_test.cpp
  io/archive_test.cpp io/disk_cache_test.cpp
  io/resume_test.cpp
  network/torchscript_test.cpp
  node/load_test.cpp node/sweeps_test.cpp
  plan/bands_test.cpp plan/plan_test.cpp
  sim/simulator_test.cpp
  support/slow_network.cpp support/support.cpp)
target_include_directories(wirespeed_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(wirespeed_tests PRIVATE wirespeed GTest::gmock GTest::gtest_main system::rapidcheck)
target_compile_options(wirespeed_tests PRIVATE -O1) # quicker to compile
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           WIRESPEED_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_subdirectory(fuzz)
add_subdirectory(node)

include(GoogleTest)
gtest_discover_tests(wirespeed_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES ENVIRONMENT WIRESPEED_CACHE=${PROJECT_BINARY_DIR}/test-cache
                                ENVIRONMENT_MODIFICATION RC_PARAMS=set:seed=1)
