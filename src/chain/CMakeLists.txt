wirespeed_add_layer(
  chain
  USES backend io
  SOURCES continuous.cpp device_pool.cpp file_job.cpp flight.cpp job_output.cpp job_source.cpp journal.cpp masking.cpp observers.cpp outputs.cpp
          processor.cpp provenance.cpp routing.cpp start.cpp windows.cpp workspace_pool.cpp
  LIBRARIES nlohmann_json::nlohmann_json TBB::tbb)
