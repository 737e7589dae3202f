#pragma once

#include "svr/kernel_bank.hpp"
#include "svr/solver.hpp"

namespace mtritc::svr {

struct LearnerOptions {
  double tol = 1e-2;  ///< on the relative duality gap
  double bytes = 0;   ///< for the combined matrix, the working sets and the Hessian
};

/// Minimises G(d) on the simplex by damped Newton steps, for targets that share d.
///
/// β and every Kₘβ are kept, so each solve starts where the last ended with its residual already
/// known, and it is only as accurate as the present gap calls for.
class WeightLearner {
 public:
  /// Borrows all but `d`. Y is targets × N, and `duals` holds a feasible β for each target.
  WeightLearner(const KernelBank& bank, const Matrix& Y, std::span<Dual> duals, Vector d,
                const LearnerOptions& options);

  /// Tries one new d, unless it has converged.
  void step();

  /// Makes `gap` a bound over all the kernels. Between calls, weak ones are screened out.
  void certify();

  [[nodiscard]] bool converged() const { return gap_ <= options_.tol; }
  /// Whether further steps cannot help, because the solver is at its limits.
  [[nodiscard]] bool stalled() const { return patience_ <= 0; }
  [[nodiscard]] double gap() const { return gap_; }
  [[nodiscard]] const Vector& weights() const { return d_; }
  [[nodiscard]] Index iterations() const { return iterations_; }

 private:
  /// Solves the duals on the kernel Σ dₘ Kₘ, and returns that kernel.
  KernelSource solve_at(const Vector& d, std::span<Dual> duals);
  /// Moves to the solution `duals_` at `d`.
  void accept(Vector d, KernelSource K);
  /// Computes Kₘβ and qₘ for more kernels, and the gap over all that are known.
  void evaluate(const Indices& kernels);
  void set_residuals(const Vector& d, std::span<Dual> duals) const;
  [[nodiscard]] double objective(std::span<const Dual> duals) const;
  [[nodiscard]] Vector propose();

  const KernelBank& bank_;
  const Matrix& Y_;
  std::span<Dual> duals_;
  LearnerOptions options_;

  Vector d_;
  Vector q_;                      // βᵀKₘβ summed over the targets, as last evaluated
  std::vector<Matrix> products_;  // Kₘβ, current for the kernels in `known_`
  Indices known_;
  Matrix hessian_;  // over `known_`; empty until it is needed
  std::optional<KernelSource> K_;

  double gap_ = kInfinity;
  double damping_ = 0.002;
  double trust_radius_ = kInfinity;
  double solver_tol_;
  Index iterations_ = 0;
  int patience_ = 10;  // solves that may yet stop at the limit of their precision
};

}  // namespace mtritc::svr
