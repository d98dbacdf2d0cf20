# wirespeed_add_layer(<name> IN <library> [USES <layer>...] SOURCES <file>... [STATEFUL <file>...]
#                     [LIBRARIES <target>...])
#
# Compiles the current folder as one layer of a library: engine, files or tools. The test layers.<name> fails if it
# includes a header of a layer that it does not use, directly or through another.
#
# The engine exports only its interface. Code of ours that needs more of a layer links a copy of its own, from the
# archive wirespeed_<name>_copy. STATEFUL sources must exist once in a process, so they are left out of that.
function(wirespeed_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "IN" "USES;SOURCES;STATEFUL;LIBRARIES")
  set(objects wirespeed_${name}_layer)
  add_library(${objects} OBJECT ${layer_SOURCES})
  target_link_libraries(${objects} PRIVATE wirespeed_settings fmt::fmt ${layer_LIBRARIES})
  target_link_libraries(wirespeed_${layer_IN} PRIVATE ${objects})
  if(layer_STATEFUL)
    add_library(wirespeed_${name}_state OBJECT ${layer_STATEFUL})
    target_link_libraries(wirespeed_${name}_state PRIVATE wirespeed_settings fmt::fmt ${layer_LIBRARIES})
    target_link_libraries(wirespeed_${layer_IN} PRIVATE wirespeed_${name}_state)
  endif()
  if(layer_IN STREQUAL engine)
    list(TRANSFORM layer_USES REPLACE ".+" "wirespeed_\\0_copy" OUTPUT_VARIABLE used_copies)
    add_library(wirespeed_${name}_copy STATIC $<TARGET_OBJECTS:${objects}>)
    target_link_libraries(wirespeed_${name}_copy INTERFACE ${used_copies} wirespeed_engine)
    target_link_libraries(wirespeed_${name}_copy PRIVATE ${layer_LIBRARIES})
  endif()

  set(visible ${name})
  foreach(used IN LISTS layer_USES)
    get_target_property(inherited wirespeed_${used}_layer VISIBLE_LAYERS)
    list(APPEND visible ${inherited})
  endforeach()
  set_target_properties(${objects} PROPERTIES VISIBLE_LAYERS "${visible}")
  add_test(NAME layers.${name} COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DVISIBLE=${visible}" -P
                                       ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake)
endfunction()

# wirespeed_use_engine(<target>): links the engine, and copies of whatever the target needs that it does not export.
function(wirespeed_use_engine target)
  # The library comes first, so that nothing is copied that it has.
  target_link_libraries(${target} PRIVATE $<TARGET_FILE:wirespeed_engine> wirespeed_engine_copy)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--gc-sections)
  get_target_property(type ${target} TYPE)
  # In a fuzzer, Clang's sanitizers are archives too, and the shared libraries must be able to call them.
  if(NOT (WIRESPEED_FUZZ AND type STREQUAL EXECUTABLE))
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
endfunction()

# wirespeed_add_module(<name> <file>...)
#
# Builds a back end or a protocol as lib/wirespeed/<name>.so, the target wirespeed_<name>.
function(wirespeed_add_module name)
  add_library(wirespeed_${name} MODULE ${ARGN})
  set_target_properties(
    wirespeed_${name}
    PROPERTIES OUTPUT_NAME ${name}
               PREFIX ""
               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/wirespeed
               INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  target_link_options(wirespeed_${name} PRIVATE LINKER:--no-undefined
                                                LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/runtime/module.map)
  wirespeed_use_engine(wirespeed_${name})
  install(TARGETS wirespeed_${name} LIBRARY DESTINATION lib/wirespeed)
endfunction()
