wirespeed_add_layer(
  io
  IN engine
  USES core
  SOURCES archive.cpp cells.cpp data_file.cpp deflate.cpp dense_frame.cpp disk_cache.cpp npy.cpp settings.cpp
          tar_cursor.cpp tar_reader.cpp tar_writer.cpp zip_reader.cpp zip_writer.cpp
          raw/channel_map.cpp raw/fragment.cpp raw/fragments.cpp raw/record_index.cpp
  STATEFUL file.cpp
  LIBRARIES cereal::cereal LibArchive::LibArchive nlohmann_json::nlohmann_json OpenSSL::Crypto system::deflate
            system::jsonnet ZLIB::ZLIB)
