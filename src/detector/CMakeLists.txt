wirespeed_add_layer(
  detector
  IN engine
  USES io
  SOURCES cached.cpp cells.cpp channels.cpp description.cpp detector.cpp electronics.cpp electrostatics.cpp
          field_response.cpp noise_spectra.cpp response.cpp rows.cpp simulation_settings.cpp wires.cpp wrapped_anode.cpp
  LIBRARIES cereal::cereal Eigen3::Eigen simdjson::simdjson)
