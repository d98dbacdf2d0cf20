wirespeed_add_layer(
  io
  USES core
  SOURCES archive.cpp cells.cpp
          data_file.cpp deflate.cpp dense_frame.cpp depo_file.cpp disk_cache.cpp file.cpp frame_reader.cpp
          frame_writer.cpp npy.cpp raw/channel_map.cpp raw/record_file.cpp raw/wib_eth.cpp settings.cpp sparse.cpp
          stored_frame.cpp tar_reader.cpp tar_writer.cpp trace.cpp zip_reader.cpp zip_writer.cpp
  LIBRARIES cereal::cereal HDF5::HDF5 LibArchive::LibArchive nlohmann_json::nlohmann_json OpenSSL::Crypto
            system::deflate system::jsonnet ZLIB::ZLIB)
