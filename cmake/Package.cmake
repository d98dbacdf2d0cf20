# What find_package(wirespeed) needs: the targets wirespeed::wirespeed and wirespeed::engine, and their headers.

include(CMakePackageConfigHelpers)
install(EXPORT wirespeed NAMESPACE wirespeed:: FILE wirespeed-config.cmake DESTINATION lib/cmake/wirespeed)
write_basic_package_version_file(wirespeed-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/wirespeed-config-version.cmake DESTINATION lib/cmake/wirespeed)

install(CODE "set(SOURCE \"${PROJECT_SOURCE_DIR}/src\")")
install(CODE [[set(DESTINATION "${CMAKE_INSTALL_PREFIX}/include/wirespeed")]])
install(SCRIPT cmake/InstallHeaders.cmake)
