add_executable(wirespeed_frame_time frame_time.cpp yardstick.cpp)
target_include_directories(wirespeed_frame_time PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wirespeed_frame_time PRIVATE wirespeed_options system::fftw Threads::Threads)
wirespeed_use_engine(wirespeed_frame_time)
