# cmake -S examples/cpp -B build/example && cmake --build build/example && build/example/example
cmake_minimum_required(VERSION 3.24...4.1)
project(example LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# mtritc::baseline runs on any CPU. mtritc::v3 needs AVX2 and mtritc::v4 AVX-512, and they
# compile your code for it too.
add_subdirectory(../.. mtritc EXCLUDE_FROM_ALL)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE mtritc::baseline)
