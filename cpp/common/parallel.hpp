#pragma once

#include <functional>

#include "common/matrix.hpp"

namespace mtritc {

enum class Schedule : std::uint8_t {
  dynamic,  ///< Whichever thread is free takes the next item.
  fixed,    ///< Items are dealt in turn, so sums kept per thread have the same bits in every run.
  blocked,  ///< Each thread takes one run of items, so it finds its rows still in its cache.
};

/// How many threads `parallel_for` may use: one inside another `parallel_for`, in a forked child,
/// or without OpenMP.
int thread_count();

/// From now on, `thread_count` is at most this.
void limit_threads(int most);

/// Calls `body(item, thread)` for every item below `count`, with `thread < thread_count()`.
/// `flops` is a rough total: small jobs stay on the calling thread. It polls the Monitor between
/// items. The first exception skips the items that are left, and is thrown again here.
void parallel_for(Index count, double flops, const std::function<void(Index, int)>& body,
                  Schedule schedule = Schedule::dynamic);

/// A `step` for light work on each row: long enough to hide the call, short enough to share evenly.
constexpr Index kRowsAStep = 96;

/// `parallel_for` over the ranges [first, first + size) of at most `step` that cover `count`.
void parallel_ranges(Index count, Index step, double flops,
                     const std::function<void(Index first, Index size)>& body,
                     Schedule schedule = Schedule::dynamic);

/// The `flops` to declare for work that reads its data only once or twice. Moving that data to
/// another core costs about as much as the work, so it must be far larger to be worth sharing.
constexpr double streamed(double flops) { return flops / 16; }

/// In a job this large, one item can take long enough for a user to want to stop it.
constexpr double kLongFlops = 1e9;

/// The product of some sizes, as an operation count or a number of bytes that cannot overflow.
template <class... Sizes>
constexpr double volume(Sizes... sizes) {
  return (static_cast<double>(sizes) * ...);
}

}  // namespace mtritc
