# Three libraries. A framework that only wants a Processor loads the first.
foreach(name engine files tools)
  add_library(wirespeed_${name} SHARED)
  target_link_libraries(wirespeed_${name} PUBLIC $<BUILD_INTERFACE:wirespeed_settings> $<BUILD_INTERFACE:fmt::fmt>)
  target_compile_features(wirespeed_${name} PUBLIC cxx_std_20)
  set_target_properties(wirespeed_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
target_link_options(wirespeed_engine PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/engine.map,--as-needed)
set_property(TARGET wirespeed_engine PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/engine.map)
target_link_libraries(wirespeed_files PUBLIC wirespeed_engine)
target_link_libraries(wirespeed_tools PUBLIC wirespeed_files)
wirespeed_use_engine(wirespeed_files)
wirespeed_use_engine(wirespeed_tools)

# wirespeed::wirespeed, and -lwirespeed without CMake, give all that the installed headers declare.
add_library(wirespeed INTERFACE)
target_link_libraries(wirespeed INTERFACE wirespeed_files)
file(CONFIGURE OUTPUT libwirespeed.so CONTENT "INPUT(libwirespeed_files.so libwirespeed_engine.so)\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libwirespeed.so DESTINATION lib)
install(TARGETS wirespeed wirespeed_engine wirespeed_files EXPORT wirespeed LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS wirespeed_tools LIBRARY DESTINATION lib)

foreach(layer core io detector network runtime steps engine api files sim node report workflows cli)
  add_subdirectory(${layer})
endforeach()

# The sanitizers' presets barely optimise, which halves the time to compile. Their tests spend most of theirs in these.
foreach(layer core runtime steps sim)
  target_compile_options(wirespeed_${layer}_layer PRIVATE $<$<CONFIG:None>:-O1>)
endforeach()

# What a user needs, without the tests and the benchmarks.
add_custom_target(program DEPENDS wirespeed_cli $<TARGET_NAME_IF_EXISTS:wirespeed_cuda>
                                  $<TARGET_NAME_IF_EXISTS:wirespeed_opencl> $<TARGET_NAME_IF_EXISTS:wirespeed_python>
                                  $<TARGET_NAME_IF_EXISTS:wirespeed_http> $<TARGET_NAME_IF_EXISTS:wirespeed_xrootd>
                                  $<TARGET_NAME_IF_EXISTS:wirespeed_triton>)
