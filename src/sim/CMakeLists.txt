wirespeed_add_layer(
  sim
  USES detector
  SOURCES drift.cpp events.cpp induction.cpp noise.cpp particles.cpp score.cpp simulator.cpp)
