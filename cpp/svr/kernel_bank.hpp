#pragma once

#include "svr/kernel_source.hpp"

namespace mtritc::svr {

/// The base kernels K₁ … K_M on the training rows. As many as fit in `bytes` are stored, the
/// costliest first, and the others are computed again each time that they are needed.
class KernelBank {
 public:
  /// With `normalize`, each kernel is scaled to unit variance in its feature space, over the rows
  /// with their `weights`. A kernel without variance, such as one on a constant column, gets 0.
  /// Unless the bank is `reused` for several fits, only the costly kernels are stored.
  KernelBank(const std::vector<Gram>& kernels, const Vector& weights, bool normalize, double bytes,
             bool reused);

  [[nodiscard]] Index size() const { return scales_.size(); }
  [[nodiscard]] const Vector& scales() const { return scales_; }

  /// Σ dₘ Kₘ, stored if `store`.
  [[nodiscard]] KernelSource combine(const Vector& d, bool store) const;

  /// Sets products[m] = coef · Kₘ for each m of `kernels`.
  void multiply(const Indices& kernels, const MatrixView& coef,
                std::vector<Matrix>& products) const;

 private:
  /// What to tell `parallel_for` about a loop over `count` kernels.
  [[nodiscard]] double loop_flops(Index count) const;

  Index rows_;
  std::vector<std::optional<KernelSource>> sources_;  // all set once the constructor returns
  Vector scales_;
};

/// From this many operations a value, a kernel is worth storing for a single fit. A cheaper one is
/// computed again in less time than it takes to fill new memory with it and read that back.
constexpr double kCostlyEntryFlops = 80;

/// Up to this many rows, threads take whole kernels, targets or folds. Beyond it they share the
/// work on each, which needs less memory and can be interrupted sooner.
constexpr Index kFewRows = 1500;

}  // namespace mtritc::svr
