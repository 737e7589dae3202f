#pragma once

#include <chrono>
#include <functional>

#include "common/matrix.hpp"

namespace mtritc {

/// While one lives, long computations on this thread call `callback` about twenty times a second,
/// with the number of steps finished since the last call. It may throw to cancel them.
class Monitor {
 public:
  explicit Monitor(std::function<void(Index)> callback);
  ~Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

 private:
  friend void poll(Index steps);
  std::function<void(Index)> callback_;
  std::chrono::steady_clock::time_point last_call_;
  Index steps_ = 0;
  Monitor* outer_;
};

/// Reports `steps` of progress, and gives this thread's Monitor, if any, a chance to cancel.
void poll(Index steps = 0);

}  // namespace mtritc
