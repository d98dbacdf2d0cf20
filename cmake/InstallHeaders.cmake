# Run at install time: copies wirespeed.hpp and all that it includes from SOURCE to DESTINATION, whose own name is put
# before each include. It fails if any of them includes another project's header.
cmake_policy(VERSION 3.22)

set(waiting wirespeed.hpp)
set(copied "")
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST copied)
    continue()
  endif()
  list(APPEND copied ${header})
  file(READ ${SOURCE}/${header} text)
  if(text MATCHES "#include (<[^>]*[./][^>]*>)")
    message(FATAL_ERROR "The public header ${header} includes ${CMAKE_MATCH_1}")
  endif()
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  list(APPEND waiting ${includes})
  string(REGEX REPLACE "#include \"([^\"]+)\"" "#include <wirespeed/\\1>" text "${text}")
  file(WRITE $ENV{DESTDIR}${DESTINATION}/${header} "${text}")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${DESTINATION}/${header})
endwhile()

# Earlier names, which programs may still include.
foreach(moved backend/settings=runtime/settings chain/file_job=files/file_job chain/processor=engine/processor
              io/frame_reader=files/frame_reader io/frame_writer=files/frame_writer io/stored_frame=files/stored_frame)
  string(REGEX MATCH "(.*)=(.*)" _ ${moved})
  file(WRITE $ENV{DESTDIR}${DESTINATION}/${CMAKE_MATCH_1}.hpp "#include <wirespeed/${CMAKE_MATCH_2}.hpp>\n")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${DESTINATION}/${CMAKE_MATCH_1}.hpp)
endforeach()
