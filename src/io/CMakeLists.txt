wirespeed_add_layer(
  io
  USES core
  SOURCES archive.cpp data_file.cpp deflate.cpp depo_file.cpp disk_cache.cpp file.cpp frame_reader.cpp frame_writer.cpp npy.cpp
          settings.cpp sparse.cpp tar_reader.cpp tar_writer.cpp trace.cpp zip_reader.cpp zip_writer.cpp
  LIBRARIES cereal::cereal LibArchive::LibArchive nlohmann_json::nlohmann_json OpenSSL::Crypto system::deflate system::jsonnet
            ZLIB::ZLIB)
