wirespeed_add_layer(
  plan
  USES detector network
  SOURCES anode_plan.cpp arena.cpp bands.cpp plan.cpp program.cpp schedule.cpp)
