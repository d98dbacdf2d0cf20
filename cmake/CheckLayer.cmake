# Script: fails if a source under FOLDER includes a header of ours from outside the layers listed in VISIBLE.
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE sources ${FOLDER}/*.hpp ${FOLDER}/*.cpp ${FOLDER}/*.cl ${FOLDER}/*.cu)
foreach(source IN LISTS sources)
  file(STRINGS ${source} includes REGEX "^#include \"")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^#include \"([^/]*)/.*" "\\1" layer "${include}")
    if(NOT layer IN_LIST VISIBLE)
      message(SEND_ERROR "${source} reaches outside its layers: ${include}")
    endif()
  endforeach()
endforeach()
