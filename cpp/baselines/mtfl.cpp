#include "baselines/mtfl.hpp"

#include <algorithm>
#include <cmath>

#include "common/monitor.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc::baselines {
namespace {

constexpr double kRelaxation = 1.8;    // ADMM's over-relaxation, which must stay below 2
constexpr Index kCheckEvery = 4;       // the duality gap costs about as much as a step
constexpr double kStepDivisor = 1.3;   // somewhat shorter steps than the estimate converge sooner
constexpr double kMostStepRatio = 10;  // between the parts, so that one at zero can still start
constexpr double kStaleShift = 1.5;    // the ratio past which A Aᵀ + shift · I is factored again

}  // namespace

Mtfl::Mtfl(const MatrixView& X, const MatrixView& Y, const Vector& weights) {
  require(X.rows() == Y.rows() && X.rows() == weights.size() && X.size() > 0 && Y.size() > 0,
          "The features, the targets and the weights must have the same rows.");
  require((X.array().abs() < 1e60).all() && (Y.array().abs() < 1e60).all(),
          "The features and the targets must be below 1e60. Scale the data.");
  A_ = weights.cwiseSqrt().asDiagonal() * X;
  T_ = weights.cwiseSqrt().asDiagonal() * Y;
  total_ = T_.squaredNorm();
  if (X.rows() > X.cols()) {
    const PivotedCholesky gram = pivoted_cholesky(inner(A_, A_));
    T_ = solve_upper_transposed(gram.R.leftCols(gram.rank()),
                                inner(A_, T_)(gram.pivots(), Eigen::all));
    A_.resize(gram.rank(), X.cols());
    A_(Eigen::all, gram.order) = gram.R;
    rest_ = std::max(0.0, total_ - T_.squaredNorm());
  }
  outer_ = product(A_, A_.transpose());
  parts_[1].by_rows = false;
  for (Part& part : parts_) part.value = part.dual = Matrix::Zero(X.cols(), Y.cols());
}

Vector Mtfl::Part::lengths(const Matrix& A) const {
  if (by_rows) return A.rowwise().norm();
  return A.cwiseAbs2().colwise().sum().cwiseSqrt();
}

void Mtfl::Part::advance(const Matrix& correlation) {
  // The least-squares step lands at value + step · (correlation − dual). Go past it, and shrink.
  const Matrix point = value + step * (kRelaxation * (correlation - dual) + dual);
  const Vector cut = (step * alpha / lengths(point).array().max(1e-300)).min(1.0);
  if (by_rows) {
    dual = cut.asDiagonal() * point;
  } else {
    dual = point * cut.asDiagonal();
  }
  value = point - dual;
  dual /= step;
}

void Mtfl::choose_steps() {
  // A good step is the size of a part over the size of its multiplier, on the groups in use.
  double longest = 0;
  for (Part& part : parts_) {
    const auto used = static_cast<double>((part.lengths(part.value).array() > 0).count());
    part.step = part.value.norm() / (kStepDivisor * part.alpha * std::sqrt(std::max(used, 1.0)));
    longest = std::max(longest, part.step);
  }
  if (longest == 0) {
    const auto features = static_cast<double>(A_.cols());
    const double multiplier = std::min(parts_[0].alpha * std::sqrt(features), parts_[1].alpha);
    longest = shift_ > 0 ? 0.5 / shift_ : std::sqrt(total_ * features) / A_.norm() / multiplier;
  }
  for (Part& part : parts_) part.step = std::max(part.step, longest / kMostStepRatio);

  // The factor depends only on the steps' sum, and serves while that is about right.
  const double wanted = 0.5 / (parts_[0].step + parts_[1].step);
  if (wanted > kStaleShift * shift_ || wanted < shift_ / kStaleShift) {
    shift_ = wanted;
    Matrix shifted = outer_;
    shifted.diagonal().array() += shift_;
    shifted_ = pivoted_cholesky(std::move(shifted));
  }
  for (Part& part : parts_) part.step *= wanted / shift_;
}

Summary Mtfl::assess(const Matrix& residual, const Matrix& correlation) const {
  double objective = (T_ - product(A_, shared() + outliers())).squaredNorm() + rest_;
  double scale = 1;  // brings every group of `correlation` within its alpha
  for (const Part& part : parts_) {
    objective += part.alpha * part.lengths(part.value).sum();
    scale = std::min(scale, part.alpha / std::max(part.lengths(correlation).maxCoeff(), 1e-300));
  }
  require(std::isfinite(objective),
          "The fit overflowed. Scale the data, or bring the penalties nearer to 1.");
  const double bound =
      scale * (2 * (dot(residual, T_) + rest_) - scale * (residual.squaredNorm() + rest_));
  const double gap = objective - bound - 1e-14 * total_;  // less what rounding hides
  return {.objective = objective, .error = gap > 0 ? gap / objective : 0};
}

Summary Mtfl::solve(double alpha, double outlier_alpha, double tolerance, Index max_iterations) {
  require(alpha > 0 && outlier_alpha > 0 && tolerance > 0 && max_iterations > 0,
          "The penalties, the tolerance and the number of iterations must be positive.");
  parts_[0].alpha = alpha;
  parts_[1].alpha = outlier_alpha;
  const Matrix at_zero = 2 * inner(A_, T_);
  if (std::ranges::all_of(
          parts_, [&](const Part& p) { return p.lengths(at_zero).maxCoeff() <= p.alpha; })) {
    for (Part& part : parts_) part.value.setZero();
    return {.objective = total_, .iterations = 1, .converged = true};
  }

  choose_steps();
  for (Index iteration = 1, next_choice = kCheckEvery;; ++iteration) {
    Matrix start = Matrix::Zero(A_.cols(), T_.cols());
    for (const Part& part : parts_) start += part.value - part.step * part.dual;
    // T − A W, at the W that minimises ‖A W − T‖² + shift ‖W − start‖².
    const Matrix residual = shift_ * shifted_.solve(T_ - product(A_, start));
    const Matrix correlation = 2 * inner(A_, residual);
    for (Part& part : parts_) part.advance(correlation);
    poll(1);

    if (iteration % kCheckEvery == 0 || iteration == max_iterations) {
      Summary summary = assess(residual, correlation);
      summary.iterations = iteration;
      summary.converged = summary.error <= tolerance;
      if (summary.converged || iteration == max_iterations) return summary;
    }
    if (iteration == next_choice) {  // ever more rarely, so that ADMM's convergence holds
      choose_steps();
      next_choice *= 2;
    }
  }
}

}  // namespace mtritc::baselines
