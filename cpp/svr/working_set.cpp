#include "svr/working_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace mtritc::svr {
namespace {

// A round admits this many violators, or one row in so many: more would mostly cancel.
constexpr Index kLeastEntering = 1024;
constexpr Index kRowsPerEntering = 12;
// A margin of rows that are about to violate: this many, and one for every few free rows.
constexpr Index kLeastMargin = 128;
constexpr Index kFreePerMargin = 4;

/// Adds to `chosen` the `count` other rows of the lowest finite `score`, or all that there are.
template <class Score>
Index choose(std::vector<bool>& chosen, Index count, Score score) {
  std::vector<std::pair<double, Index>> ranked;
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    if (!chosen[i] && score(i) < kInfinity) ranked.emplace_back(score(i), i);
  }
  count = std::clamp<Index>(count, 0, std::ssize(ranked));
  std::ranges::nth_element(ranked, ranked.begin() + count);
  for (Index k = 0; k < count; ++k) chosen[ranked[k].second] = true;
  return count;
}

/// A number in [0, 1) that looks random, and differs from round to round.
double scramble(const Dual& dual, Index i) {
  const auto bits = std::bit_cast<std::uint64_t>(dual.residual[i]) + static_cast<std::uint64_t>(i);
  return static_cast<double>((bits * 0x9E3779B97F4A7C15U) >> 11U) * 0x1p-53;
}

}  // namespace

Indices working_set(const Dual& dual, const Optimality& state, Index capacity) {
  Index free = 0;
  Index violators = 0;
  for (Index i = 0; i < dual.size(); ++i) {
    if (dual.is_free(i)) {
      ++free;
    } else if (dual.rise(i) > state.intercept || dual.fall(i) < state.intercept) {
      ++violators;
    }
  }
  const Index entering =
      std::min(violators, std::max<Index>(kLeastEntering, dual.size() / kRowsPerEntering));
  const Index margin = free / kFreePerMargin + kLeastMargin;
  const Index size = std::min(capacity, free + entering + margin);

  // Without room for all, a random share of the free rows keeps two sets from taking turns.
  const Index kept = std::min(free, size - std::min(entering + margin, size / 3));
  std::vector<bool> chosen(dual.size());
  Index left = size;
  const Index share = (size - kept) / 2;
  left -= choose(chosen, kept,
                 [&](Index i) { return dual.is_free(i) ? scramble(dual, i) : kInfinity; });

  // The worst violators lie close together and cannot pair up. While there are too many to take, a
  // random share of them needs half the rounds. The very worst is always among them.
  const auto priority = [&](Index i, double excess, bool worst) {
    if (violators == entering || excess <= 0) return -excess;
    return worst ? -1 : -scramble(dual, i);
  };
  left -= choose(chosen, share, [&](Index i) {
    return priority(i, dual.rise(i) - state.intercept, dual.rise(i) == state.highest_rise);
  });
  choose(chosen, left, [&](Index i) {
    return priority(i, state.intercept - dual.fall(i), dual.fall(i) == state.lowest_fall);
  });

  Indices rows;
  for (Index i = 0; i < dual.size(); ++i) {
    if (chosen[i]) rows.push_back(i);
  }
  return rows;
}

}  // namespace mtritc::svr
