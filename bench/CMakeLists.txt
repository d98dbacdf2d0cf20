add_executable(wirespeed_frame_time frame_time.cpp yardstick.cpp ${PROJECT_SOURCE_DIR}/src/cli/commands.cpp)
target_include_directories(wirespeed_frame_time PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wirespeed_frame_time PRIVATE wirespeed CLI11::CLI11 nlohmann_json::nlohmann_json system::fftw3f
                                                   Threads::Threads)
