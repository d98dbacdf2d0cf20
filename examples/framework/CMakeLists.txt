cmake_minimum_required(VERSION 3.22)
project(framework_example LANGUAGES CXX)

find_package(wirespeed 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(framework_example main.cpp)
target_link_libraries(framework_example PRIVATE wirespeed::wirespeed Threads::Threads)
