# The client and the back end in plugins/triton both have these.
add_library(wirespeed_triton_messages OBJECT messages.cpp)
target_link_libraries(wirespeed_triton_messages PUBLIC wirespeed_settings fmt::fmt nlohmann_json::nlohmann_json)

if(CURL_FOUND)
  wirespeed_add_module(triton client.cpp connection.cpp shared_region.cpp)
  target_link_libraries(wirespeed_triton PRIVATE wirespeed_triton_messages CURL::libcurl Threads::Threads rt)
endif()
