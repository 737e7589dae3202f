// Regressions that are solved for one (C, ε) after another, each from the solution before it.
#pragma once

#include "svr/folds.hpp"
#include "svr/kernel_bank.hpp"

namespace mtritc::svr {

struct PathOptions {
  double tol = 1e-3;
  Index max_iter = -1;
  double cache_bytes = 0;  ///< all the kernel values that are held at one time
};

/// With one kernel. `reused` says that there will be several solves, so storing K pays.
/// Once float32 is too coarse for `tol`, it goes on in float64.
class SvrPath {
 public:
  SvrPath(const Gram& gram, Folds folds, const PathOptions& options, bool reused);
  std::vector<Fit> solve(double C, double epsilon);

 private:
  Folds folds_;
  PathOptions options_;
  KernelSource K_;
};

/// With weights on several kernels, which each fold learns for itself.
class MultipleKernelPath {
 public:
  MultipleKernelPath(const std::vector<Gram>& kernels, Folds folds, const PathOptions& options,
                     bool normalize);
  std::vector<Fit> solve(double C, double epsilon);
  [[nodiscard]] const Vector& kernel_scales() const { return bank_.scales(); }

 private:
  Folds folds_;
  PathOptions options_;
  double learner_bytes_;  // for all the folds that run at one time
  KernelBank bank_;
  std::vector<Vector> weights_;
};

}  // namespace mtritc::svr
