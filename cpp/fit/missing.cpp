// Unknown targets. A cell that is free to take any value adds nothing to the loss, so the masked
// objective is the complete-data minimum, minimised again over the unknown cells. Its gradient
// there is twice the weighted residual. L-BFGS on that is the conjugate gradient method
// preconditioned by the complete-data solve, with U following along.
#include <deque>
#include <numeric>

#include "bases/dense_basis.hpp"
#include "common/monitor.hpp"
#include "fit/path.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

constexpr std::size_t kMemory = 30;     // L-BFGS's pairs: most descents are no longer than this
constexpr double kLeastCosine = 1e-12;  // a pair with less shows no curvature, only rounding

// Errors of a fit are errors of the gradient, so fits are tighter than the tolerance by these
// factors. A dense basis makes that nearly free.
constexpr double kDenseTightening = 100;
constexpr double kLanczosTightening = 10;

// A descent ends after this many steps in a row that are below this share of the tolerance.
constexpr int kCalmSteps = 3;
constexpr double kSmallStep = 0.1;

// The line search: Wolfe's bound on the slope, the rise in the objective that could be rounding,
// and how far and how often a step is cut.
constexpr double kSlopeBound = 0.8;
constexpr double kRoundingRise = 1e-7;
constexpr double kDeepestCut = 0.1;
constexpr double kMildestCut = 0.6;
constexpr int kMostCuts = 8;

// A new rank search must lower the objective by this share to start another descent.
constexpr double kWorthRestarting = 1e-5;

/// The last few steps and changes of gradient, as an estimate of the inverse Hessian.
class Curvature {
 public:
  void remember(Vector step, Vector change) {
    const double overlap = step.dot(change);
    if (!(overlap > kLeastCosine * step.norm() * change.norm())) return;
    if (pairs_.size() == kMemory) pairs_.pop_front();
    pairs_.push_back({std::move(step), std::move(change), overlap});
  }

  [[nodiscard]] Vector descent(const Vector& gradient) const {
    Vector direction = -gradient;
    Vector shares(pairs_.size());
    for (Index i = shares.size() - 1; i >= 0; --i) {
      shares[i] = pairs_[i].step.dot(direction) / pairs_[i].overlap;
      direction -= shares[i] * pairs_[i].change;
    }
    if (!pairs_.empty()) direction *= pairs_.back().overlap / pairs_.back().change.squaredNorm();
    for (Index i = 0; i < shares.size(); ++i) {
      direction +=
          (shares[i] - pairs_[i].change.dot(direction) / pairs_[i].overlap) * pairs_[i].step;
    }
    return direction;
  }

 private:
  struct Pair {
    Vector step, change;
    double overlap;
  };
  std::deque<Pair> pairs_;
};

/// Complete-data fits, as a function of the unknown cells.
class Filling {
 public:
  struct Point {
    Vector cells;
    Vector gradient;  // half of it
    Fit fit;
  };

  Filling(Workspace& K, const LossOperator& M, const MatrixView& Y, const FitOptions& options)
      : K_(K), M_(M), Y_(Y), options_(options) {
    for (Index cell = 0; cell < Y_.size(); ++cell) {
      if (std::isnan(Y_.data()[cell])) unknown_.push_back(cell);
    }
    if (options.solver != Solver::lanczos) {
      Sums sums = K.features().sums(M, Matrix(Y.rows(), 0));
      basis_.emplace(K.features(), sums, options.intercept);
    }
    options_.tolerance /= basis_ ? kDenseTightening : kLanczosTightening;
  }

  [[nodiscard]] Index size() const { return std::ssize(unknown_); }

  /// From `start`, or with a whole rank search if that is null. `whole` asks for B and the check.
  Point at(Vector cells, const Penalty& penalty, const Matrix* start, bool whole = false) {
    Y_.reshaped<Eigen::RowMajor>()(unknown_) = cells;
    const MatrixView Y = Y_;
    Path path(K_, M_, Y, {penalty}, options_);
    path.start = start;

    Fit fit;
    Matrix residual;
    if (basis_) {
      const Vector& w = M_.weights();
      const Reduced problem =
          basis_->reduce(TargetSums::of(Y, w, K_.features().project(w.asDiagonal() * Y)));
      fit = path.solve(problem, [&](const Matrix& Z, const Matrix& U) {
        Matrix fitted = product(basis_->values(Z), U.transpose());
        if (options_.intercept) fitted.rowwise() += problem.intercept(Z, U).transpose();
        residual = w.asDiagonal() * (Y - fitted);
        return whole ? basis_->coefficients(Z) : Matrix();
      })[0];
      if (whole && K_.exact()) path.check(fit, K_.exact_product(fit.B));
    } else {
      // Taking out the A-step's own residual keeps the relative accuracy at weak ridges.
      fit = fit_lanczos(path)[0];
      const Matrix latent = K_.exact_product(fit.B);
      const Matrix unsolved = path.check(fit, latent);
      const Vector squares = column_lengths(fit.U).cwiseAbs2();
      residual = M_.weights().asDiagonal() * (Y - product(latent, fit.U.transpose())) -
                 product(unsolved, squares.cwiseInverse().asDiagonal() * fit.U.transpose());
    }
    return {std::move(cells), residual.reshaped<Eigen::RowMajor>()(unknown_), std::move(fit)};
  }

 private:
  Workspace& K_;
  const LossOperator& M_;
  Matrix Y_;
  FitOptions options_;
  Indices unknown_;
  std::optional<DenseBasis> basis_;
};

bool lower(const Filling::Point& one, const Filling::Point& other, double margin) {
  return one.fit.objective < other.fit.objective - margin * std::abs(other.fit.objective);
}

/// Moves `point` until its steps are below `small`. Returns whether that happened.
bool descend(Filling& filling, Filling::Point& point, const Penalty& penalty, double small,
             Index max_rounds, std::vector<Round>& history) {
  Curvature curvature;
  const auto settled = [&](const Vector& step) { return step.cwiseAbs().maxCoeff() <= small; };
  for (int calm = 0; calm < kCalmSteps;) {
    if (std::ssize(history) >= max_rounds) return false;
    Vector step = curvature.descent(point.gradient);
    Filling::Point next = filling.at(point.cells + step, penalty, &point.fit.U);
    // Slopes stay accurate after differences of the objective have drowned in rounding.
    for (int cut = 0; cut < kMostCuts && !settled(step); ++cut) {
      const double before = point.gradient.dot(step);
      const double after = next.gradient.dot(step);
      if (after <= -kSlopeBound * before && !lower(point, next, kRoundingRise)) break;
      step *= std::clamp(before / (before - after), kDeepestCut, kMildestCut);
      next = filling.at(point.cells + step, penalty, &point.fit.U);
    }
    calm = settled(step) ? calm + 1 : 0;
    curvature.remember(step, next.gradient - point.gradient);
    point = std::move(next);
    history.push_back(point.fit.history.front());
    history.back().objective = point.fit.objective;
    poll(1);
  }
  return true;
}

}  // namespace

std::vector<Fit> fit_missing(const Path& known, const MatrixView& Y) {
  const FitOptions& options = known.options;
  Filling filling(known.K, known.M, Y, options);
  const double small =
      kSmallStep * options.tolerance * known.Y.norm() / std::sqrt(static_cast<double>(Y.size()));

  // Each penalty starts from the cells that a stronger one left.
  Indices order(known.penalties.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return -known.start_ridge(known.penalties[i]); });
  std::vector<Fit> fits(order.size());
  Vector cells = Vector::Zero(filling.size());
  for (const Index i : order) {
    const Penalty& penalty = known.penalties[i];
    std::vector<Round> history;
    Filling::Point point = filling.at(cells, penalty, nullptr);
    bool converged = false;
    while ((converged = descend(filling, point, penalty, small, options.max_rounds, history))) {
      Filling::Point fresh = filling.at(point.cells, penalty, nullptr);
      if (!lower(fresh, point, kWorthRestarting)) break;
      point = std::move(fresh);
    }
    cells = point.cells;
    fits[i] = filling.at(cells, penalty, &point.fit.U, true).fit;
    fits[i].history = std::move(history);
    fits[i].outcome = converged ? Outcome::converged : Outcome::round_limit;
    fits[i].optimality =
        std::max(fits[i].optimality,
                 point.gradient.norm() / (known.M.weights().asDiagonal() * known.Y).norm());
  }
  return fits;
}

}  // namespace mtritc
