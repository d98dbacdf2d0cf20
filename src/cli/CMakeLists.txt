# The benchmarks take the same options.
add_library(wirespeed_options STATIC commands.cpp signals.cpp)
target_link_libraries(wirespeed_options PUBLIC wirespeed_tools CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(wirespeed_options PUBLIC -O1) # nothing here is hot, and CLI11 is slow to optimise

add_executable(wirespeed_cli bench.cpp completion.cpp devices.cpp inspect.cpp main.cpp manual.cpp monitor.cpp pack.cpp
                             power.cpp process.cpp progress_bar.cpp report.cpp score.cpp show.cpp simulate.cpp
                             status.cpp submit.cpp tune.cpp validate.cpp)
set_target_properties(wirespeed_cli PROPERTIES OUTPUT_NAME wirespeed)
target_link_libraries(wirespeed_cli PRIVATE wirespeed_options Threads::Threads)
wirespeed_use_engine(wirespeed_cli)
install(TARGETS wirespeed_cli RUNTIME DESTINATION bin)

# wirespeed_print(<file under share/> <argument>...): the program writes its own help files.
function(wirespeed_print file)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(TARGET wirespeed_cli POST_BUILD COMMAND wirespeed_cli ${ARGN} > ${PROJECT_BINARY_DIR}/share/${file})
  install(FILES ${PROJECT_BINARY_DIR}/share/${file} DESTINATION share/${folder})
endfunction()

wirespeed_print(man/man1/wirespeed.1 manual)
wirespeed_print(bash-completion/completions/wirespeed completion bash)
wirespeed_print(zsh/site-functions/_wirespeed completion zsh)
