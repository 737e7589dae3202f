find_package(benchmark REQUIRED)

foreach(level IN LISTS MTRITC_LEVELS)
  set(program mtritc_bench_${level})
  add_executable(${program} core.cpp machine.cpp)
  target_link_libraries(${program} PRIVATE mtritc_${level} benchmark::benchmark_main)
  mtritc_configure(${program})
endforeach()
