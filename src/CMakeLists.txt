add_library(wirespeed SHARED)
target_link_libraries(wirespeed PUBLIC $<BUILD_INTERFACE:wirespeed_settings> $<BUILD_INTERFACE:fmt::fmt>)
target_compile_features(wirespeed PUBLIC cxx_std_20)
install(TARGETS wirespeed EXPORT wirespeed LIBRARY DESTINATION lib INCLUDES DESTINATION include)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(detector)
add_subdirectory(network)
add_subdirectory(plan)
add_subdirectory(backend)
add_subdirectory(chain)
add_subdirectory(sim)
add_subdirectory(node)
add_subdirectory(report)
add_subdirectory(workflows)
add_subdirectory(cli)

# What a user needs, without the tests and the benchmarks.
add_custom_target(program DEPENDS wirespeed_cli $<TARGET_NAME_IF_EXISTS:wirespeed_cuda>
                                  $<TARGET_NAME_IF_EXISTS:wirespeed_opencl> $<TARGET_NAME_IF_EXISTS:wirespeed_python>)
