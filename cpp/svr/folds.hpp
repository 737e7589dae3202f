#pragma once

#include "svr/solver.hpp"

namespace mtritc::svr {

/// The solution on one fold. Matrices are targets × N.
struct Fit {
  Matrix beta;
  Vector intercept;
  Matrix predictions;  ///< on every row, held out or not
  Indices iterations;  ///< pair steps for each target, or one count of steps in d
  Stop stop = Stop::converged;
  Vector kernel_weights;  ///< d, with several kernels
  double gap = 0;         ///< the relative duality gap, likewise
};

/// The duals of every fold and target. Row f of `weights` (folds × N) multiplies C on each row in
/// fold f, and is 0 on the rows that it holds out.
class Folds {
 public:
  /// Y is N × targets.
  Folds(const MatrixView& Y, Matrix weights);

  /// Makes the last solutions a feasible start for new settings.
  void retarget(double C, double epsilon);

  /// Computes the residuals afresh. A β that is then worse than 0 starts again from 0.
  void refresh(const KernelSource& K);

  [[nodiscard]] Index size() const { return weights_.rows(); }
  /// Targets × N, each about its median, so that a large offset costs no digits.
  [[nodiscard]] const Matrix& targets() const { return Y_; }
  [[nodiscard]] const Matrix& weights() const { return weights_; }
  [[nodiscard]] std::span<Dual> duals() { return duals_; }
  [[nodiscard]] std::span<Dual> duals(Index fold);
  /// β, the intercepts and the predictions.
  [[nodiscard]] Fit fit(Index fold);

 private:
  Matrix Y_;
  Vector medians_;
  Matrix weights_;
  std::vector<Dual> duals_;
  double C_ = 0;
};

}  // namespace mtritc::svr
