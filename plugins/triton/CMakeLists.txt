# Triton's own functions stay undefined here: the server that loads this has them.
add_library(triton_wirespeed MODULE backend.cpp)
target_link_libraries(triton_wirespeed PRIVATE wirespeed_triton_messages)
target_link_options(triton_wirespeed PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/backend.map)
wirespeed_use_engine(triton_wirespeed)
set_target_properties(triton_wirespeed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/triton/wirespeed
                                                  INSTALL_RPATH "$ORIGIN/../..")
add_dependencies(program triton_wirespeed)
install(TARGETS triton_wirespeed LIBRARY DESTINATION lib/triton/wirespeed)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/models ${PROJECT_BINARY_DIR}/share/wirespeed/triton SYMBOLIC)
install(DIRECTORY models/ DESTINATION share/wirespeed/triton)
