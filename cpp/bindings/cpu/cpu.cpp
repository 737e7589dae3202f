// A module of its own, built for any x86-64, that says which of the others is safe to import.
#include <pybind11/pybind11.h>

PYBIND11_MODULE(_cpu, module) {
  // These builtins also check that the operating system saves the wide registers.
  module.def("supports_v3", [] {
#ifdef MTRITC_HAS_V3
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
  });
}
