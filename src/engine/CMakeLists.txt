set(shared_with_files masking.cpp options_json.cpp provenance.cpp windows.cpp)
wirespeed_add_layer(
  engine
  IN engine
  USES steps
  SOURCES admission.cpp device_pool.cpp device_queue.cpp engine.cpp findings.cpp observers.cpp plan_cache.cpp processor.cpp
          results.cpp submitted_frame.cpp unpacked.cpp ${shared_with_files}
  LIBRARIES nlohmann_json::nlohmann_json)
set_source_files_properties(${shared_with_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # to be copied alone
