# The benchmarks take the same options.
add_library(wirespeed_options STATIC commands.cpp signals.cpp)
target_link_libraries(wirespeed_options PUBLIC wirespeed CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(wirespeed_options PUBLIC -O1) # nothing here is hot, and CLI11 is slow to optimise

add_executable(wirespeed_cli bench.cpp devices.cpp main.cpp monitor.cpp pack.cpp power.cpp process.cpp progress_bar.cpp
                             report.cpp score.cpp show.cpp simulate.cpp submit.cpp tune.cpp validate.cpp)
set_target_properties(wirespeed_cli PROPERTIES OUTPUT_NAME wirespeed)
target_link_libraries(wirespeed_cli PRIVATE wirespeed wirespeed_options Threads::Threads)
install(TARGETS wirespeed_cli RUNTIME DESTINATION bin)
