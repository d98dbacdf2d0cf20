find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(wirespeed_python STABLE_ABI NB_SUPPRESS_WARNINGS native/arrays.cpp native/chain.cpp native/files.cpp
                    native/module.cpp native/monitoring.cpp native/simulation.cpp)
target_include_directories(wirespeed_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(wirespeed_python PRIVATE wirespeed_tools nlohmann_json::nlohmann_json)
wirespeed_use_engine(wirespeed_python)

# The package can be imported from the build tree's python/. In a wheel, the whole installation is inside it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/wirespeed)
set_target_properties(wirespeed_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                                  INSTALL_RPATH "$ORIGIN/lib")
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wirespeed wirespeed/*.py*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wirespeed/${file} ${package}/${file} SYMBOLIC)
endforeach()
if(SKBUILD)
  install(TARGETS wirespeed_python LIBRARY DESTINATION .)
endif()
