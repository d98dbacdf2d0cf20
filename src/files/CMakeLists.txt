wirespeed_add_layer(
  files
  IN files
  USES engine
  SOURCES charge_arrays.cpp charge_store.cpp depo_file.cpp frame_reader.cpp frame_writer.cpp sparse.cpp stored_frame.cpp
          trace.cpp raw/hdf5.cpp raw/inputs.cpp raw/mapped_file.cpp raw/record.cpp raw/record_file.cpp raw/record_writer.cpp
          continuous.cpp file_job.cpp frame_stages.cpp job_item.cpp job_output.cpp job_source.cpp journal.cpp
          outputs.cpp provenance.cpp readout_stages.cpp watch.cpp
          checksum.cpp remote/remote_job.cpp remote/transfer.cpp remote/url.cpp
  LIBRARIES HDF5::HDF5 nlohmann_json::nlohmann_json OpenSSL::Crypto system::deflate system::lzf TBB::tbb ZLIB::ZLIB
            ${CMAKE_DL_LIBS})

# Each protocol is a module, and is left out if its library is not found.
if(CURL_FOUND)
  wirespeed_add_module(http remote/http.cpp)
  target_link_libraries(wirespeed_http PRIVATE wirespeed_settings fmt::fmt CURL::libcurl OpenSSL::Crypto)
else()
  message(NOTICE "Wirespeed: building without https:// URLs and --device triton, which need libcurl")
endif()

find_path(XROOTD_INCLUDE_DIR XrdCl/XrdClFile.hh PATH_SUFFIXES xrootd)
find_library(XROOTD_LIBRARY XrdCl)
if(XROOTD_INCLUDE_DIR AND XROOTD_LIBRARY)
  wirespeed_add_module(xrootd remote/xrootd.cpp)
  target_include_directories(wirespeed_xrootd SYSTEM PRIVATE ${XROOTD_INCLUDE_DIR})
  target_link_libraries(wirespeed_xrootd PRIVATE wirespeed_settings fmt::fmt ${XROOTD_LIBRARY})
else()
  message(NOTICE "Wirespeed: building without root:// URLs, which need XRootD's client library")
endif()
