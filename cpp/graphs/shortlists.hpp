#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "common/matrix.hpp"

namespace mtritc {

/// The nearest candidates so far for each row, in order.
class Shortlists {
 public:
  static constexpr double kFar = std::numeric_limits<double>::infinity();

  struct Candidate {
    double distance = kFar;
    Index name = std::numeric_limits<Index>::max();
    bool operator<(const Candidate& other) const {
      return distance < other.distance || (distance == other.distance && name < other.name);
    }
  };

  /// `length` is cut to rows − 1.
  Shortlists(Index rows, Index length)
      : length_(std::clamp<Index>(length, 0, std::max<Index>(rows - 1, 0))),
        lists_(rows * length_),
        reach_(rows, kFar) {}

  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] std::span<const Candidate> list(Index row) const {
    return std::span(lists_).subspan(row * length_, length_);
  }

  /// From `row` on, the distance beyond which no candidate can enter each row's list.
  [[nodiscard]] const double* reach(Index row) const { return &reach_[row]; }

  /// A candidate that is on the list already changes nothing.
  void offer(Index row, const Candidate& candidate) {
    Candidate* list = &lists_[row * length_];
    Index place = length_ - 1;
    if (!(candidate < list[place])) return;
    while (place > 0 && candidate < list[place - 1]) --place;
    if (place > 0 && list[place - 1].name == candidate.name) return;
    for (Index k = length_ - 1; k > place; --k) list[k] = list[k - 1];
    list[place] = candidate;
    reach_[row] = list[length_ - 1].distance * (1 + 1e-10);
  }

  void offer(Index row, std::span<const Candidate> candidates) {
    for (const Candidate& candidate : candidates) offer(row, candidate);
  }

  [[nodiscard]] IndexMatrix names() const {
    IndexMatrix result(reach_.size(), length_);
    std::ranges::transform(lists_, result.data(), &Candidate::name);
    require((result.array() < result.rows()).all(), "Some distances between rows are not numbers.");
    return result;
  }

 private:
  Index length_;
  std::vector<Candidate> lists_;
  std::vector<double> reach_;
};

}  // namespace mtritc
