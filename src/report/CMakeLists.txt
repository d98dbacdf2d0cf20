wirespeed_add_layer(
  report
  IN tools
  USES io node
  SOURCES axis.cpp canvas.cpp chart.cpp heat_figure.cpp page.cpp time_chart.cpp
          inputs/activity.cpp inputs/any_run.cpp inputs/log_clock.cpp inputs/nsight_export.cpp inputs/smi_header.cpp
          inputs/smi_log.cpp inputs/trace_file.cpp
          jobs/figures.cpp jobs/findings.cpp jobs/live_view.cpp jobs/nodes.cpp jobs/run_sections.cpp
          sweeps/pack_report.cpp sweeps/power_points.cpp sweeps/power_report.cpp sweeps/stored_sweep.cpp
  LIBRARIES Freetype::Freetype nlohmann_json::nlohmann_json PNG::PNG)

configure_file(time_chart.js ${PROJECT_BINARY_DIR}/share/wirespeed/time_chart.js COPYONLY)
install(FILES time_chart.js DESTINATION share/wirespeed)

# Batch nodes seldom have fonts, so pictures bring their own.
find_file(WIRESPEED_FONT DejaVuSans.ttf REQUIRED PATHS /usr/share ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES fonts fonts/truetype/dejavu fonts/dejavu fonts/dejavu-sans-fonts)
configure_file(${WIRESPEED_FONT} ${PROJECT_BINARY_DIR}/share/wirespeed/DejaVuSans.ttf COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/share/wirespeed/DejaVuSans.ttf DESTINATION share/wirespeed)
