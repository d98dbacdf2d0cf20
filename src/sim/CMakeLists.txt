wirespeed_add_layer(
  sim
  IN tools
  USES files
  SOURCES drift.cpp events.cpp induction.cpp faults.cpp noise.cpp particles.cpp score.cpp simulator.cpp)
