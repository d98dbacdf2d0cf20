# A site builds this folder by itself, with the compiler of its Wire-Cell. docs/wire-cell.md has the command.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET wirespeed_c)
  project(WireCellWirespeed LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 17 CACHE STRING "That of your Wire-Cell")
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  find_package(wirespeed REQUIRED HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
  set(required REQUIRED)
endif()

# LArSoft's set-up sets these two variables.
find_path(WIRECELL_INCLUDE_DIR WireCellIface/IFrameFilter.h HINTS ENV WIRECELL_INC ${required})
if(NOT WIRECELL_INCLUDE_DIR)
  return()
endif()
add_library(WireCellWirespeed MODULE filter.cpp)
target_include_directories(WireCellWirespeed SYSTEM PRIVATE ${WIRECELL_INCLUDE_DIR})
foreach(name Aux Iface Util)
  find_library(WIRECELL_${name} WireCell${name} HINTS ENV WIRECELL_LIB REQUIRED)
  target_link_libraries(WireCellWirespeed PRIVATE ${WIRECELL_${name}})
endforeach()

# Wire-Cell's headers include these libraries' own.
find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(spdlog REQUIRED)
find_path(JSONCPP_INCLUDE_DIR json/json.h PATH_SUFFIXES jsoncpp HINTS ENV JSONCPP_INC REQUIRED)
find_library(JSONCPP_LIBRARY jsoncpp HINTS ENV JSONCPP_LIB REQUIRED)
target_include_directories(WireCellWirespeed SYSTEM PRIVATE ${JSONCPP_INCLUDE_DIR})
target_link_libraries(WireCellWirespeed PRIVATE $<IF:$<TARGET_EXISTS:wirespeed_c>,wirespeed_c,wirespeed::c> Boost::boost Eigen3::Eigen
                                                spdlog::spdlog ${JSONCPP_LIBRARY} ${CMAKE_DL_LIBS})

install(TARGETS WireCellWirespeed LIBRARY DESTINATION lib)
install(FILES wirespeed.jsonnet DESTINATION share/wirecell)
