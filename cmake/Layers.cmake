# wirespeed_add_layer(<name> [USES <layer>...] SOURCES <file>... [LIBRARIES <target>...])
#
# Compiles the current folder as one layer of libwirespeed. Other projects' libraries stay private to it, and the
# test layers.<name> fails if it includes a header of a layer that it does not use, directly or through another.
function(wirespeed_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;SOURCES;LIBRARIES")
  add_library(wirespeed_${name} OBJECT ${layer_SOURCES})
  target_link_libraries(wirespeed_${name} PRIVATE wirespeed_settings fmt::fmt ${layer_LIBRARIES})
  target_link_libraries(wirespeed PRIVATE wirespeed_${name})

  set(visible ${name})
  foreach(used IN LISTS layer_USES)
    get_target_property(inherited wirespeed_${used} VISIBLE_LAYERS)
    list(APPEND visible ${inherited})
  endforeach()
  set_target_properties(wirespeed_${name} PROPERTIES VISIBLE_LAYERS "${visible}")
  add_test(NAME layers.${name} COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DVISIBLE=${visible}" -P
                                       ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake)
endfunction()

# wirespeed_add_module(<name> <file>...)
#
# Builds a back end as lib/wirespeed/<name>.so, the target wirespeed_<name>.
function(wirespeed_add_module name)
  add_library(wirespeed_${name} MODULE ${ARGN})
  set_target_properties(
    wirespeed_${name}
    PROPERTIES OUTPUT_NAME ${name}
               PREFIX ""
               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/wirespeed
               INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  target_compile_definitions(wirespeed_${name} PRIVATE WIRESPEED_VERSION="${PROJECT_VERSION}")
  target_link_options(wirespeed_${name} PRIVATE LINKER:--no-undefined)
  target_link_libraries(wirespeed_${name} PRIVATE wirespeed)
  install(TARGETS wirespeed_${name} LIBRARY DESTINATION lib/wirespeed)
endfunction()
