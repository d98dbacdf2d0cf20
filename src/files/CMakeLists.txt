wirespeed_add_layer(
  files
  IN files
  USES engine
  SOURCES charge_arrays.cpp charge_store.cpp depo_file.cpp frame_reader.cpp frame_writer.cpp sparse.cpp stored_frame.cpp
          trace.cpp raw/hdf5.cpp raw/inputs.cpp raw/record.cpp raw/record_file.cpp raw/record_writer.cpp
          continuous.cpp file_job.cpp frame_stages.cpp job_item.cpp job_output.cpp job_source.cpp journal.cpp
          outputs.cpp provenance.cpp readout_stages.cpp
  LIBRARIES HDF5::HDF5 nlohmann_json::nlohmann_json system::deflate TBB::tbb ZLIB::ZLIB)
