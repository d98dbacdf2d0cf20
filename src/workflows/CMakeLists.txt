wirespeed_add_layer(
  workflows
  USES chain report sim
  SOURCES monitor.cpp report.cpp
          score.cpp show.cpp simulate.cpp validate.cpp validation/angles.cpp validation/figures.cpp validation/page.cpp
          validation/points.cpp validation/rig.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
