wirespeed_add_layer(
  detector
  USES io
  SOURCES cells.cpp description.cpp detector.cpp electronics.cpp field_response.cpp preset.cpp response.cpp rows.cpp
          wires.cpp wrapped_anode.cpp
  LIBRARIES simdjson::simdjson)
