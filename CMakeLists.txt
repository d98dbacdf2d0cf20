cmake_minimum_required(VERSION 3.22)
project(
  wirespeed
  VERSION 0.1.0
  DESCRIPTION "Signal processing for liquid-argon wire chambers"
  LANGUAGES C CXX)

set(WIRESPEED_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(WIRESPEED_OPENCL AUTO CACHE STRING "Build the OpenCL back end: AUTO, ON or OFF")
option(WIRESPEED_WERROR "Treat compiler warnings as errors" OFF)
option(WIRESPEED_FUZZ "Link the fuzz targets with libFuzzer" OFF)
option(WIRESPEED_PYTHON "Build the Python package, with the nanobind of Python_EXECUTABLE" OFF)
option(WIRESPEED_TESTS "Build the tests" OFF)

# Most of a build's time goes on libraries' headers, so a folder's files are compiled a dozen at a time.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "How many")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The build tree is laid out like an installation, so that the library finds its modules and data in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries that are not the system's, such as conda's
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/wirespeed)
foreach(folder detectors models)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/wirespeed/${folder} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION share/wirespeed)
endforeach()
install(DIRECTORY monitoring DESTINATION share/wirespeed)
install(FILES README.md CONTRIBUTING.md CITATION.cff LICENSE DESTINATION share/doc/wirespeed)
install(DIRECTORY docs examples DESTINATION share/doc/wirespeed)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/OpenCL.cmake)
include(cmake/Layers.cmake)

enable_testing()
add_subdirectory(src)
include(cmake/Package.cmake)
add_subdirectory(plugins/triton)
add_subdirectory(plugins/wire-cell) # if Wire-Cell is found
install(DIRECTORY plugins/wire-cell DESTINATION share/wirespeed)
add_subdirectory(bench)
if(WIRESPEED_PYTHON)
  add_subdirectory(python)
endif()
if(WIRESPEED_TESTS)
  add_subdirectory(tests)
endif()
