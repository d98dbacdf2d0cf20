wirespeed_add_layer(
  report
  USES io
  SOURCES axis.cpp canvas.cpp chart.cpp heat_figure.cpp page.cpp
  LIBRARIES Freetype::Freetype PNG::PNG)

# Batch nodes seldom have fonts, so pictures bring their own.
find_file(WIRESPEED_FONT DejaVuSans.ttf REQUIRED PATHS /usr/share ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES fonts fonts/truetype/dejavu fonts/dejavu fonts/dejavu-sans-fonts)
configure_file(${WIRESPEED_FONT} ${PROJECT_BINARY_DIR}/share/wirespeed/DejaVuSans.ttf COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/share/wirespeed/DejaVuSans.ttf DESTINATION share/wirespeed)
