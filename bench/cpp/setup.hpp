#pragma once

#include <benchmark/benchmark.h>

#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

/// One thread, and all of them.
inline std::vector<std::int64_t> thread_counts() {
  const auto all = static_cast<std::int64_t>(std::thread::hardware_concurrency());
  return all > 1 ? std::vector<std::int64_t>{1, all} : std::vector<std::int64_t>{1};
}

inline void use_threads([[maybe_unused]] std::int64_t count) {
#ifdef _OPENMP
  omp_set_num_threads(static_cast<int>(count));
#endif
}

/// Shows `amount` for each iteration as billions a second.
inline benchmark::Counter giga_rate(double amount) {
  return {amount / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}
