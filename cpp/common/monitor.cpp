#include "common/monitor.hpp"

#include <utility>

namespace mtritc {
namespace {
thread_local Monitor* current_monitor = nullptr;
}

Monitor::Monitor(std::function<void(Index)> callback)
    : callback_(std::move(callback)),
      last_call_(std::chrono::steady_clock::now()),
      outer_(std::exchange(current_monitor, this)) {}

Monitor::~Monitor() { current_monitor = outer_; }

void poll(Index steps) {
  Monitor* monitor = current_monitor;
  if (monitor == nullptr) return;
  monitor->steps_ += steps;
  const auto now = std::chrono::steady_clock::now();
  if (now - monitor->last_call_ < std::chrono::milliseconds(50)) return;
  monitor->last_call_ = now;
  monitor->callback_(std::exchange(monitor->steps_, 0));
}

}  // namespace mtritc
