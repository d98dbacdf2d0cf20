# Included, it sets build_id_source to a file that defines `build_id()`. The build runs it again as a script, to write
# that file whenever a source has changed that the engine and its modules must agree on.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(folders core io network runtime steps)
  list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  set(build_id_source ${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp)
  string(SHA256 settings "${PROJECT_VERSION} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}")
  add_custom_command(
    OUTPUT ${build_id_source}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" -DSETTINGS=${settings} -DOUTPUT=${build_id_source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${sources} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Hashing the engine's source"
    VERBATIM)
  return()
endif()

set(id ${SETTINGS})
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} hash)
  string(SHA256 id ${id}${hash})
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>\nnamespace wirespeed {\nstd::string_view build_id() { return \"${id}\"; }\n}\n")
