// This machine's peak arithmetic and memory bandwidth, to hold the other figures against.
#include <algorithm>

#include "common/buffer.hpp"
#include "common/parallel.hpp"
#include "linalg/simd.hpp"
#include "setup.hpp"

namespace mtritc {
namespace {

template <class T>
void peak_arithmetic(benchmark::State& state) {
  using Packets = simd::Packets<T>;
  using P = typename Packets::Type;
  constexpr int kChains = 12;  // enough independent sums to fill the pipelines
  constexpr Index kSteps = 1'000'000;
  const Index threads = state.range(0);
  use_threads(threads);
  for ([[maybe_unused]] auto _ : state) {
    parallel_for(threads, 1e9, [&](Index item, int) {
      const P half = Packets::broadcast(T{1} / static_cast<T>(item + 2));
      P sums[kChains];
      for (int n = 0; n < kChains; ++n) sums[n] = Packets::broadcast(static_cast<T>(n));
      for (Index step = 0; step < kSteps; ++step) {
#pragma GCC unroll 16
        for (P& sum : sums) sum = sum * half + half;
      }
      P all = Packets::broadcast(0);
      for (const P& sum : sums) all += sum;
      T total[simd::kLanes<T>];
      Packets::store(total, all);
      benchmark::DoNotOptimize(total);
    });
  }
  state.counters["GFLOP"] = giga_rate(volume(2, kChains, kSteps, simd::kLanes<T>, threads));
}

void peak_read(benchmark::State& state) {
  constexpr Index kCount = Index{1} << 26U;
  use_threads(state.range(0));
  const Buffer<double> memory(kCount);
  std::fill_n(memory.data(), kCount, 1.0);
  for ([[maybe_unused]] auto _ : state) {
    parallel_ranges(kCount, kCount / 64, 1e9, [&](Index first, Index count) {
      benchmark::DoNotOptimize(Eigen::Map<Vector>(memory.data() + first, count).sum());
    });
  }
  state.counters["GB"] = giga_rate(volume(kCount, sizeof(double)));
}

const auto on_threads = [](auto* bench) {
  bench->ArgName("threads")->ArgsProduct({thread_counts()});
  bench->UseRealTime()->Unit(benchmark::kMillisecond);
};

BENCHMARK(peak_arithmetic<float>)->Apply(on_threads);
BENCHMARK(peak_arithmetic<double>)->Apply(on_threads);
BENCHMARK(peak_read)->Apply(on_threads);

}  // namespace
}  // namespace mtritc
