wirespeed_add_layer(
  chain
  USES backend io
  SOURCES file_job.cpp outputs.cpp processor.cpp provenance.cpp routing.cpp workspace_pool.cpp
  LIBRARIES nlohmann_json::nlohmann_json TBB::tbb)
