// The marginal likelihood and its gradient: Rasmussen and Williams (2006), Algorithm 2.1 and
// eq. (5.9). Everything here is dense, and costs rows³ operations.
#pragma once

#include <limits>

#include "gp/gradient.hpp"

namespace mtritc::gp {

/// The noise that float64 needs, over the trace of K. With it, C's condition stays below 1e13.
constexpr double kNoiseFloor = 1e-13;

/// −log p(Y), summed over the targets, and its gradient. It is infinite if C is not definite.
struct Evidence {
  double value = std::numeric_limits<double>::infinity();
  KernelGradient kernel;
  Vector noise;  ///< by the logarithm of each row's noise
};

/// Each column of Y has the covariance C = k(Z, Z) + diag(noise), plus the floor.
///
/// With a finite ν, C is multiplied by a scale for each column, which is integrated out under an
/// inverse-gamma prior of ν degrees of freedom. That is Student's t process, up to a constant.
Evidence evidence(const Kernel& kernel, const Ties& ties, const MatrixView& Z, const Vector& noise,
                  const MatrixView& Y, double nu, bool by_features);

}  // namespace mtritc::gp
