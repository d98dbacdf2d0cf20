# Makes the target system::jsonnet. conda-forge has Jsonnet for Python only, so where there is no library, it is built
# from the source that its makers publish on PyPI.

find_library(jsonnet_LIBRARY jsonnet)
if(jsonnet_LIBRARY)
  wirespeed_find_library(jsonnet libjsonnet.h)
  return()
endif()

set(version 0.22.0)
set(sha256 eae5d9bf23c778baad39390f88c13c03b2090dfb5dfa148d6e217df8c1448258)
set(downloads ${PROJECT_BINARY_DIR}/downloads)
set(source ${downloads}/jsonnet-${version})
if(NOT EXISTS ${source}/core/std.jsonnet.h)
  message(STATUS "Wirespeed: there is no libjsonnet, so pip fetches its source")
  find_program(WIRESPEED_PIP_PYTHON python3 REQUIRED)
  file(WRITE ${downloads}/jsonnet.txt "jsonnet==${version} --hash=sha256:${sha256}\n")
  # Without the variables by which an outer pip hides itself from a build.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PIP_BUILD_TRACKER
                          ${WIRESPEED_PIP_PYTHON} -m pip download --quiet --no-deps --no-binary jsonnet -r jsonnet.txt
                  WORKING_DIRECTORY ${downloads} COMMAND_ERROR_IS_FATAL ANY)
  file(ARCHIVE_EXTRACT INPUT ${source}.tar.gz DESTINATION ${downloads})
  file(READ ${source}/stdlib/std.jsonnet bytes HEX)
  string(REGEX REPLACE ".." "'\\\\x\\0'," bytes ${bytes})
  file(WRITE ${source}/core/std.jsonnet.h "${bytes}0\n")
endif()

file(GLOB files ${source}/core/*.cpp ${source}/third_party/*/*.cpp)
list(FILTER files EXCLUDE REGEX "_test.cpp$")
add_library(jsonnet STATIC ${files})
add_library(system::jsonnet ALIAS jsonnet)
target_include_directories(jsonnet SYSTEM BEFORE PUBLIC ${source}/include
                           PRIVATE ${source}/third_party/json ${source}/third_party/md5 ${source}/third_party/rapidyaml)
set_target_properties(jsonnet PROPERTIES UNITY_BUILD OFF CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
target_compile_options(jsonnet PRIVATE -O1 -w)
install(FILES ${source}/LICENSE DESTINATION share/doc/wirespeed/third-party RENAME jsonnet)
