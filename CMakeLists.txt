cmake_minimum_required(VERSION 3.24...4.1)
project(mtritc LANGUAGES CXX)

option(MTRITC_PYTHON "Build the Python modules" OFF)
option(MTRITC_BENCHMARKS "Build the C++ benchmarks, which need Google Benchmark" OFF)
option(MTRITC_WERROR "Treat warnings in our code as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(known_levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT MSVC)
  list(APPEND known_levels v3 v4)
endif()
set(MTRITC_LEVELS "${known_levels}" CACHE STRING "Instruction sets to build for: baseline, v3, v4")
set(MTRITC_VECTOR_BITS "" CACHE STRING "For tests: a width of vectors other than the CPU's own")

if(MTRITC_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  # The build requirement cmeel-eigen installs here. Eigen3_DIR or Eigen3_ROOT overrides it.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sys; print(*(p + '/cmeel.prefix' for p in sys.path), sep=';', end='')"
    OUTPUT_VARIABLE eigen_hints)
endif()
find_package(Eigen3 3.4 REQUIRED NO_MODULE HINTS ${eigen_hints})
set(OpenMP_RUNTIME_MSVC experimental)  # its default refuses "omp simd"
find_package(OpenMP)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "OpenMP was not found, so mtritc will run on one thread.")
endif()

function(mtritc_configure target)
  if(NOT MSVC)
    target_compile_options(${target} BEFORE PRIVATE -Wall -Wextra -Wshadow)
  endif()
  set_target_properties(${target} PROPERTIES
    COMPILE_WARNING_AS_ERROR ${MTRITC_WERROR} UNITY_BUILD_MODE GROUP)
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM core_sources ${binding_sources})

# A unity build compiles each folder as one unit, and so instantiates Eigen far fewer times.
foreach(source IN LISTS core_sources binding_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# One whole library and one whole module for each level. Linking two levels together would let the
# linker merge Eigen's inline functions across them, which crashes on older CPUs.
foreach(level IN LISTS MTRITC_LEVELS)
  set(core mtritc_${level})
  add_library(${core} STATIC ${core_sources})
  add_library(mtritc::${level} ALIAS ${core})
  target_include_directories(${core} PUBLIC cpp)
  target_compile_features(${core} PUBLIC cxx_std_20)
  target_compile_definitions(${core} PUBLIC EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
  target_link_libraries(${core} PUBLIC Eigen3::Eigen $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  set_target_properties(${core} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(MSVC)
    target_compile_options(${core} PUBLIC /utf-8 /bigobj)
  else()
    # These let loops with sqrt and ?: vectorise. None of them reorders a sum.
    target_compile_options(${core} PUBLIC
      -fno-math-errno -fno-trapping-math -ffp-contract=fast -fopenmp-simd
      $<$<NOT:$<STREQUAL:${level},baseline>>:-march=x86-64-${level}>
      $<$<STREQUAL:${level},v4>:-mprefer-vector-width=512>)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # Every product is fused with its sum, so a row's bits do not depend on its place in a block.
      target_compile_options(${core} PUBLIC --param=avoid-fma-max-bits=0)
      # GCC 12 warns about its own AVX-512 headers.
      target_compile_options(${core} PUBLIC
        $<$<STREQUAL:${level},v4>:-Wno-uninitialized -Wno-maybe-uninitialized>)
    endif()
    if(MTRITC_VECTOR_BITS)
      target_compile_options(${core} PUBLIC -DMTRITC_VECTOR_BITS=${MTRITC_VECTOR_BITS} -Wno-psabi)
    endif()
    # GCC 12 can move a value through an MMX register and omit the emms that must follow. The next
    # x87 instruction then gives NaN, as in OpenBLAS's dnrm2.
    if(v3 IN_LIST known_levels)
      target_compile_options(${core} PUBLIC $<$<CXX_COMPILER_ID:GNU>:-mno-mmx>)
    endif()
  endif()
  mtritc_configure(${core})
  # Every unit would parse these again. Tools that read the compile commands, and caches of the
  # compiler's output, cannot use a precompiled header.
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${core} PRIVATE cpp/common/precompiled.hpp)
  endif()

  if(MTRITC_PYTHON)
    set(module _core_${level})
    pybind11_add_module(${module} NO_EXTRAS ${binding_sources})
    target_compile_definitions(${module} PRIVATE MTRITC_MODULE=${module})
    target_compile_options(${module} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O1>)
    target_link_libraries(${module} PRIVATE ${core})
    mtritc_configure(${module})
    install(TARGETS ${module} DESTINATION mtritc)
  endif()
endforeach()

if(MTRITC_PYTHON)
  pybind11_add_module(_cpu NO_EXTRAS cpp/bindings/cpu/cpu.cpp)
  foreach(level IN LISTS MTRITC_LEVELS)
    target_compile_definitions(_cpu PRIVATE MTRITC_HAS_${level})
  endforeach()
  target_compile_features(_cpu PRIVATE cxx_std_20)
  target_compile_options(_cpu PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
  install(TARGETS _cpu DESTINATION mtritc)
endif()

if(MTRITC_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
