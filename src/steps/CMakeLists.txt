file(GLOB steps CONFIGURE_DEPENDS */*.cpp) # so that a new step need not be listed
wirespeed_add_layer(
  steps
  IN engine
  USES detector runtime
  SOURCES anode_plan.cpp chain.cpp plan.cpp preset.cpp ${steps})
