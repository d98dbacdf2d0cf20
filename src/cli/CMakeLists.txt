add_executable(wirespeed_cli commands.cpp devices.cpp main.cpp process.cpp progress_bar.cpp)
set_target_properties(wirespeed_cli PROPERTIES OUTPUT_NAME wirespeed)
target_link_libraries(wirespeed_cli PRIVATE wirespeed CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
install(TARGETS wirespeed_cli RUNTIME DESTINATION bin)
