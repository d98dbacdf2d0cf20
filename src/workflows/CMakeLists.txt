wirespeed_add_layer(
  workflows
  USES chain sim
  SOURCES score.cpp simulate.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
