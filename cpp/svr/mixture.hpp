#pragma once

#include "kernels/gram.hpp"

namespace mtritc::svr {

/// A weighted sum of kernels on the same centres. There is at least one.
struct Mixture {
  struct Part {
    double weight;
    Gram gram;
  };
  std::vector<Part> parts;

  [[nodiscard]] Index size() const { return parts.front().gram.size(); }
  [[nodiscard]] double entry_flops() const;
  [[nodiscard]] Vector diagonal() const;
  [[nodiscard]] Mixture subset(std::span<const Index> centers) const;

  /// As Gram::tile, for rows that are the centres of `rows`, a subset of this mixture.
  void tile(const Mixture& rows, Index first, Index count, Index panel, double* out) const;
};

}  // namespace mtritc::svr
