# Libraries that every build needs. scripts/install-packages lists their Debian and Ubuntu packages.

# Makes the target system::<name> for a library that ships no usable CMake package.
function(wirespeed_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(system::${name} UNKNOWN IMPORTED)
  set_target_properties(system::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                   INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

if(DEFINED ENV{CONDA_PREFIX})
  cmake_path(SET environment $ENV{CONDA_PREFIX})
  cmake_path(IS_PREFIX environment ${CMAKE_CXX_COMPILER} is_condas)
  if(is_condas) # its compiler has a glibc of its own, which the system's libraries do not fit
    list(PREPEND CMAKE_PREFIX_PATH ${environment})
    set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
    foreach(flags CMAKE_EXE_LINKER_FLAGS CMAKE_MODULE_LINKER_FLAGS) # or an installed libwirespeed would hide this one
      string(REPLACE "-Wl,-rpath,$ENV{CONDA_PREFIX}/lib" "" ${flags} "${${flags}}")
    endforeach()
  endif()
endif()

find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL QUIET) # only modules need it
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(Freetype REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(Protobuf CONFIG QUIET) # before ONNX, whose older versions need it but do not look for it
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(ONNX REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
wirespeed_find_library(deflate libdeflate.h)
wirespeed_find_library(dnnl oneapi/dnnl/dnnl.hpp) # its own package asks for OpenCL's headers too
wirespeed_find_library(hwloc hwloc.h)
wirespeed_find_library(lzf lzf.h)
wirespeed_find_library(sqlite3 sqlite3.h)
include(${CMAKE_CURRENT_LIST_DIR}/Jsonnet.cmake)

# FFTW's planner is global. Where there are archives, ours is a private copy, which a host program's locks, wisdom and
# clean-up cannot reach.
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
add_library(system::fftw INTERFACE IMPORTED)
target_include_directories(system::fftw INTERFACE ${FFTW_INCLUDE_DIR})
foreach(name fftw3_threads fftw3f_threads fftw3 fftw3f)
  find_library(FFTW_${name} NAMES lib${name}.a ${name} NAMES_PER_DIR REQUIRED)
  target_link_libraries(system::fftw INTERFACE ${FFTW_${name}})
endforeach()
