// The kernel read as a Gaussian process: on a block of rows, each target has the covariance
// C = K + 1 + diag(noise), times a scale of its own. The 1 stands for the intercept.
// NaN in Y marks an unknown cell. Everything here is dense, and costs O(rows³).
#pragma once

#include "learning/gradient.hpp"

namespace mtritc::learning {

/// −log p(Y) up to a constant, summed over the targets, and its gradient.
struct Evidence {
  double value = 0;
  double noise = 0;  ///< the derivative by the logarithm of a multiplier on all the noise
  std::vector<TermGradient> terms;
};

/// For a target y known on n rows: α = C⁻¹y, and Cᵢᵢ⁻¹ on those rows. Both are 0 on the others.
/// Leaving row i out gives the residual αᵢ / precisionᵢ, with the variance 1 / precisionᵢ.
struct LeaveOneOut {
  Matrix alpha;
  Matrix precision;
};

class Process {
 public:
  /// Copies its arguments. `noise` has a positive variance for each row of X.
  Process(Kernel kernel, const MatrixView& X, const Vector& noise);

  /// Each target's scale is integrated out under an inverse-gamma prior of `freedom` degrees, so
  /// it adds ½ log det C + ½ (n + freedom) log((yᵀC⁻¹y + freedom) / (n + freedom)).
  [[nodiscard]] Evidence evidence(const MatrixView& Y, double freedom) const;

  [[nodiscard]] LeaveOneOut leave_one_out(const MatrixView& Y) const;

  /// Y with each unknown cell at its mean given all the known ones, if the cells have the
  /// covariance C ⊗ Ω⁻¹. So a cell learns from its own target in similar rows, and from the other
  /// targets in its own row. Ω is Q × Q and positive definite.
  [[nodiscard]] Matrix complete(const MatrixView& Y, const MatrixView& omega) const;

 private:
  Kernel kernel_;
  Matrix X_;
  Vector noise_;
  Matrix C_;
};

/// The evidence summed over independent blocks of rows, one on each thread.
Evidence block_evidence(const Kernel& kernel, const MatrixView& X, const Vector& noise,
                        const MatrixView& Y, const std::vector<Indices>& blocks, double freedom);

}  // namespace mtritc::learning
