# Some toolkits lack nvml.h, so `make test` installs NVIDIA's package of it among Python's.
file(GLOB packaged ${PROJECT_SOURCE_DIR}/build/venv/lib/*/site-packages/nvidia/nvml_dev/include)
find_path(NVML_INCLUDE_DIR nvml.h REQUIRED HINTS ${packaged} ${CUDAToolkit_INCLUDE_DIRS})

foreach(name nvml_double old_nvml_double)
  add_library(${name} MODULE nvml_double.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/doubles)
  target_include_directories(${name} SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE wirespeed_settings nlohmann_json::nlohmann_json)
  target_compile_options(${name} PRIVATE -O1 -Wno-deprecated-declarations)
endforeach()
target_compile_definitions(old_nvml_double PRIVATE OLD_DRIVER)

add_executable(judge judge.cpp)
set_target_properties(judge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/doubles)
target_link_libraries(judge PRIVATE wirespeed_tools nlohmann_json::nlohmann_json)
wirespeed_use_engine(judge)
target_compile_options(judge PRIVATE -O1)
