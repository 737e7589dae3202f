#include "common/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <optional>
#include <thread>

#include "common/monitor.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#if __has_include(<pthread.h>)
#include <pthread.h>
#endif

namespace mtritc {
namespace {

// About five microseconds of work: less than that does not pay for waking a thread.
constexpr double kParallelFlops = 1.5e5;

// A caller that waits for the other threads to end long items spins at first, and then sleeps.
[[maybe_unused]] constexpr int kSpins = 2000;
[[maybe_unused]] constexpr std::chrono::microseconds kNap{200};

std::atomic<int> most_threads = std::numeric_limits<int>::max();

// GNU OpenMP's threads do not survive a fork, and a child that waits for them hangs.
std::atomic<bool> forked = false;
#if __has_include(<pthread.h>)
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif

}  // namespace

int thread_count() {
#ifdef _OPENMP
  if (!forked && omp_in_parallel() == 0) return std::min<int>(omp_get_max_threads(), most_threads);
#endif
  return 1;
}

void limit_threads(int most) {
  require(most > 0, "There must be at least one thread.");
  most_threads = most;
}

void parallel_for(Index count, double flops, const std::function<void(Index, int)>& body,
                  [[maybe_unused]] Schedule schedule) {
  const int threads = thread_count();
  if (threads == 1 || count < 2 || flops < kParallelFlops) {
    for (Index item = 0; item < count; ++item) {
      body(item, 0);
      if (flops >= kParallelFlops) poll();
    }
    return;
  }
#ifdef _OPENMP
  std::atomic<Index> next = 0;
  std::atomic<int> finished = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    const int team = omp_get_num_threads();
    // The other threads have no Monitor of their own. Theirs only passes a failure on.
    std::optional<Monitor> relay;
    if (thread > 0 && flops >= kLongFlops) {
      relay.emplace([&](Index) {
        if (failed) throw std::runtime_error("cancelled");
      });
    }
    try {
      const bool blocked = schedule == Schedule::blocked;
      const Index end = blocked ? count * (thread + 1) / team : count;
      for (Index turn = blocked ? count * thread / team : thread; !failed;
           turn += blocked ? 1 : team) {
        const Index item = schedule == Schedule::dynamic ? next++ : turn;
        if (item >= end) break;
        body(item, thread);
        poll();
      }
      for (int waits = 0; thread == 0 && flops >= kLongFlops && finished < team - 1; ++waits) {
        waits < kSpins ? std::this_thread::yield() : std::this_thread::sleep_for(kNap);
        poll();
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    if (thread > 0) ++finished;
  }
  if (failure) std::rethrow_exception(failure);
#endif
}

void parallel_ranges(Index count, Index step, double flops,
                     const std::function<void(Index, Index)>& body, Schedule schedule) {
  parallel_for(
      ceil_div(count, step), flops,
      [&](Index item, int) { body(item * step, std::min(step, count - item * step)); }, schedule);
}

}  // namespace mtritc
