#pragma once

#include <optional>

#include "svr/half_distances.hpp"

namespace mtritc::svr {

/// The training rows' kernel matrix, either stored whole or computed when it is needed.
/// Its methods may be called from several threads at once.
class KernelSource {
 public:
  KernelSource(Mixture kernel, std::optional<HalfDistances> stored);
  KernelSource(const Gram& gram, bool store);

  /// From now on, stores nothing, and gives blocks that keep float64's digits in twice the space.
  void make_exact();

  [[nodiscard]] bool exact() const { return exact_; }
  [[nodiscard]] Index size() const { return diagonal_.size(); }
  [[nodiscard]] const Mixture& kernel() const { return kernel_; }
  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }
  [[nodiscard]] const std::optional<HalfDistances>& stored() const { return stored_; }

  /// The square of the matrix on `rows`.
  [[nodiscard]] HalfDistances block(std::span<const Index> rows) const;

  /// coef · K, for coef (outputs × N). Each row of K is read or computed once for all the outputs,
  /// and not at all if they give it no weight.
  [[nodiscard]] Matrix product(const MatrixView& coef) const;

  /// About how far an entry of Kβ is out through rounding, for ‖β‖ = 1.
  [[nodiscard]] double rounding() const;

 private:
  Mixture kernel_;
  Vector diagonal_;
  std::optional<HalfDistances> stored_;
  bool exact_ = false;
};

}  // namespace mtritc::svr
