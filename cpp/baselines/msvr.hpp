#pragma once

#include "baselines/common.hpp"
#include "baselines/split_kernel.hpp"
#include "baselines/tube_loss.hpp"

namespace mtritc::baselines {

/// Multi-output support vector regression. With eᵢ a row of Y − K B − 1 bᵀ, it minimises
///
///     ½ tr(BᵀKB) + C Σᵢ wᵢ max(0, ‖eᵢ‖ − epsilon)².
///
/// The fit is held as Φ Z + R V (see SplitKernel), and moved by conjugate gradients with an exact
/// line search. The preconditioner is a reweighted least-squares solve for Z, which leaves only R's
/// small eigenvalues to iterate on. Each `solve` starts from the last one's answer.
class Msvr {
 public:
  /// Borrows `gram`. `bytes` is all the memory that it may take.
  Msvr(const Gram& gram, double bytes, const MatrixView& Y, const Vector& weights);
  Msvr(const Msvr&) = delete;
  Msvr& operator=(const Msvr&) = delete;

  /// Iterates until the error of a prediction is about `tolerance`, relative to the spread of Y.
  Summary solve(double C, double epsilon, double tolerance, Index max_iterations);

  [[nodiscard]] Matrix coefficients() const { return kernel_.coefficients(fit_.Z, fit_.V); }
  [[nodiscard]] Vector intercept() const;
  [[nodiscard]] const Matrix& residuals() const { return E_; }

 private:
  /// A function Φ Z + R V, with R V and its values at the training rows.
  struct Function {
    Matrix Z, V, RV, values;

    /// Becomes keep · itself + scale · other.
    void mix(double keep, double scale, const Function& other);

    /// In K's space, where the intercept has no length.
    [[nodiscard]] double inner_product(const Function& other) const;
  };

  /// The way down: the objective's derivative along a Function is −tr(ZᵀZ') − tr(VᵀR V').
  struct Slope {
    Matrix Z, V;
    [[nodiscard]] double along(const Function& f) const { return dot(Z, f.Z) + dot(V, f.RV); }
  };

  void restart();
  [[nodiscard]] Slope slope(const Vector& weights) const;
  void factor(const Vector& curvatures);
  [[nodiscard]] Function precondition(const Slope& down) const;

  Workspace K_;
  SplitKernel kernel_;
  Vector weights_;
  Eigen::RowVectorXd mean_;
  Matrix Y_;  // centred
  Function fit_;
  Matrix E_;

  // The preconditioner: the rows' curvatures A, the factor of Z's Hessian, and the step in V.
  Vector curvatures_;
  PivotedCholesky hessian_;
  double damping_ = 0;
};

}  // namespace mtritc::baselines
