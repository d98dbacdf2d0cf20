# Any build compiles the targets, so that they keep up with the code; the preset "fuzz" links them with libFuzzer.
foreach(target entry npy pickle torchscript wib_eth zip)
  add_library(fuzz_${target}_code OBJECT ${target}.cpp)
  target_include_directories(fuzz_${target}_code PRIVATE ..)
  target_link_libraries(fuzz_${target}_code PRIVATE wirespeed_settings fmt::fmt)
  if(WIRESPEED_FUZZ AND NOT target STREQUAL entry)
    add_executable(fuzz_${target})
    target_link_libraries(fuzz_${target} PRIVATE fuzz_${target}_code fuzz_entry_code wirespeed_core wirespeed_io
                                                 wirespeed_detector wirespeed_network wirespeed_plan)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
target_compile_definitions(fuzz_torchscript_code PRIVATE WIRESPEED_MODELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/../network/models")
