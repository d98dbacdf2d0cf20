wirespeed_add_layer(api IN engine USES engine SOURCES api.cpp traces.cpp)
install(FILES wirespeed.h DESTINATION include)

# For C, and for C++ of any standard.
add_library(wirespeed_c INTERFACE)
target_link_libraries(wirespeed_c INTERFACE $<LINK_ONLY:wirespeed_engine>)
target_include_directories(wirespeed_c INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
set_target_properties(wirespeed_c PROPERTIES EXPORT_NAME c)
install(TARGETS wirespeed_c EXPORT wirespeed)
