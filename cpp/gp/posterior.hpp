// A process given its training rows: Rasmussen and Williams (2006), Algorithm 2.1 and eq. (5.12).
// C = K + diag(noise), where no noise is below what float64 needs.
#pragma once

#include "gp/factor.hpp"
#include "kernels/gram.hpp"

namespace mtritc::gp {

/// The solution at one level of noise.
struct Conditioned {
  Matrix coef;     ///< C⁻¹Y
  Vector squares;  ///< yᵀC⁻¹y, for each target
  double log_determinant = 0;
  Matrix residuals;  ///< of the held-out rows
  Vector variances;  ///< of those residuals
};

/// Solves for Y on the centres, once for each row of `noises`.
///
/// `bounds` cuts a run of rows into sets. Each set is held out in turn, and predicted from all the
/// other rows before bounds.back(). One factor serves the solution and all the sets.
std::vector<Conditioned> condition(const Gram& gram, const MatrixView& noises, const MatrixView& Y,
                                   const Indices& bounds);

/// The factor of C, for the variances of new rows.
class Posterior {
 public:
  Posterior(const Gram& gram, const Vector& noise);

  /// The least noise that the factor allowed.
  [[nodiscard]] double floor() const { return floor_; }

  /// ‖L⁻¹k‖² for each row of X, which is how much of its prior variance the centres explain.
  /// `gram` has the constructor's kernel and centres.
  [[nodiscard]] Vector explained(const Gram& gram, const MatrixView& X) const;

  /// L⁻¹ k(centres, X), whose inner products are the explained covariances.
  [[nodiscard]] Matrix whitened(const Gram& gram, const MatrixView& X) const;

  /// Y with each NaN at its mean given all the known cells, if the cells have the covariance
  /// C ⊗ Ω⁻¹. So a cell learns from its own target in similar rows, and from the other targets in
  /// its own row. Ω is Q × Q and positive definite.
  [[nodiscard]] Matrix complete(const MatrixView& Y, const MatrixView& omega) const;

 private:
  using Strip = Eigen::Map<const Matrix>;
  void for_strips(const Gram& gram, const MatrixView& X,
                  const std::function<void(Index first, Index count, const Strip&)>& visit) const;

  Factorization factor_;
  double floor_;
};

}  // namespace mtritc::gp
