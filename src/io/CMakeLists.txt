wirespeed_add_layer(
  io
  USES core
  SOURCES archive.cpp settings.cpp data_file.cpp depo_file.cpp file.cpp frame_reader.cpp frame_writer.cpp npy.cpp tar_reader.cpp tar_writer.cpp
          trace.cpp zip_reader.cpp zip_writer.cpp
  LIBRARIES LibArchive::LibArchive nlohmann_json::nlohmann_json OpenSSL::Crypto system::deflate system::jsonnet ZLIB::ZLIB)
