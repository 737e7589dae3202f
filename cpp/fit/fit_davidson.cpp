// Davidson's method: solve the reduced problem, precondition the residuals of its directions by one
// Cholesky factor, add them to the basis, and repeat. A weak ridge takes no more steps than a
// strong one. Whenever it stalls it returns nothing, and a slower solver takes over.
#include <utility>

#include "bases/dual_subspace.hpp"
#include "bases/primal_subspace.hpp"
#include "common/monitor.hpp"
#include "fit/accuracy.hpp"
#include "fit/costs.hpp"
#include "fit/tracker.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// The steps aim below the goal, so that the final rank search seldom needs another.
constexpr double kStepGoal = 0.6 * kErrorGoal;

// A system takes a plain Krylov step every other time if its ridge is past this multiple of the
// factor's, and is strong enough for such steps.
constexpr double kStrongRidge = 15;

// Without a ridge from Lanczos, K is factored once the steps have cost this share of that. The
// ridges on so young a basis are about this many times too strong, since it lacks most of the norm.
constexpr double kShareOfFactor = 0.05;
constexpr double kOvershoot = 4;

// The first ridges can be far out, so K is factored again only for ridges that have moved by less
// than this ratio in each of a few steps.
constexpr double kSteadyRidges = 1.4;
constexpr int kSteadySteps = 3;

// Even the best factor is off by about this root of a ratio for some of the ridges.
constexpr double kOffAnyway = 1.5;

// It has stalled if this many steps do not halve the error.
constexpr int kPatience = 10;

// The most times that the fits may be made and found wanting, and that K may be factored.
constexpr int kMostVerdicts = 8;
constexpr int kMostFactors = 3;

// The basis is dense, and is reduced at every step. Past this size another solver is cheaper.
constexpr double kMostOfRows = 0.7;
constexpr double kMostColumns = 2000;

// Its three arrays double as they grow, and one of them is copied meanwhile.
constexpr double kBytesAnEntry = 7 * sizeof(double);

class Davidson {
 public:
  /// Without a `ridge` for the factor, it takes plain steps until they have cost a share of one.
  Davidson(const Path& path, Subspace& basis, Tracker tracker, std::optional<double> ridge)
      : path_(path), basis_(basis), tracker_(std::move(tracker)), ridge_(ridge) {}

  std::optional<std::vector<Fit>> run() {
    double goal = kStepGoal;
    std::vector<Fit> fits;
    for (int verdict = 0; verdict < kMostVerdicts; ++verdict) {
      if (!converge(goal)) break;
      if (!tracker_.holding()) {
        fits = fit_structures(path_, basis_.problem(), &tracker_.followed(path_.weakest));
      }
      const Vector errors = errors_of(fits);
      tracker_.resume(fits, errors);
      if (!(errors.array() <= kErrorGoal).all()) continue;
      set_coefficients(path_, fits,
                       [&](const RidgeSystems& systems) { return basis_.solutions(systems); });
      Fit& hardest = fits[path_.weakest];
      const Verified verified = verify(path_, basis_.problem(), hardest, errors[path_.weakest]);
      // Refinement mends B, but not the norms from which the ridges were learned.
      rounding_ = single() && verified.biased;
      if (rounding_) break;
      if (verified.accurate) return fits;

      if (verified.rounding < errors[path_.weakest]) {
        goal /= 2;
      } else if (fits.size() > 1 ||
                 !basis_.refine(systems_of(hardest.U, path_.penalties[0]), verified.residuals)) {
        rounding_ = true;
        break;
      }
    }
    return std::nullopt;
  }

  /// The one that its factor had, or should have had.
  [[nodiscard]] std::optional<double> ridge() const { return ridge_; }

  /// It failed for a reason that more precision could remove.
  [[nodiscard]] bool blames_rounding() const { return rounding_; }

 private:
  [[nodiscard]] bool single() const { return path_.K.stored().precision() == Precision::float32; }

  [[nodiscard]] Vector errors_of(const std::vector<Fit>& fits) const {
    Vector errors(fits.size());
    const double flops = volume(4, errors.size(), path_.Y.size(), basis_.size());
    parallel_for(errors.size(), flops, [&](Index i, int) {
      const RidgeSystems systems = systems_of(fits[i].U, path_.penalties[i]);
      const auto [plain, scaled] = basis_.residuals(systems);
      errors[i] = prediction_error(path_, systems, inner(plain, scaled));
    });
    return errors;
  }

  /// Steps until every tracked fit is within `goal`. Returns false if it cannot.
  bool converge(double goal) {
    const auto rows = static_cast<double>(path_.Y.rows());
    const double most = std::min(
        {kMostOfRows * rows, kMostColumns, path_.K.basis_bytes() / (kBytesAnEntry * rows)});
    double best = std::numeric_limits<double>::infinity();
    for (int waited = 0;; ++waited) {
      const Unsolved unsolved = tracker_.advance(basis_, goal);
      if (unsolved.ridges.size() == 0) return std::isfinite(unsolved.error);
      if (unsolved.error < best / 2 || factor_ == nullptr) {
        best = unsolved.error;
        waited = 0;
      }
      // It takes about ten steps from the start, so a block that is too wide is given up at once.
      const Index ahead = std::max<Index>(1, kPatience - steps_) * unsolved.width;
      if (static_cast<double>(basis_.size() + ahead) > most) return false;
      if (!choose_factor(unsolved)) return false;
      if (waited >= kPatience || !step(unsolved)) {
        rounding_ = true;
        return false;
      }
    }
  }

  /// Factors K when that pays, at first or because the ridges have moved. False if that fails, or
  /// if they have become too weak for K's precision.
  bool choose_factor(const Unsolved& unsolved) {
    const auto apart = [](double a, double b) { return std::max(a / b, b / a); };
    const double wanted = central_ridge(path_, unsolved.weakest, unsolved.strongest);
    const bool moved = apart(wanted, std::exchange(last_wanted_, wanted)) > kSteadyRidges;
    steady_steps_ = moved ? 0 : steady_steps_ + 1;
    const double step_cost = davidson_step_cost(path_, unsolved.width);
    if (!ridge_) {
      const double spent = static_cast<double>(steps_) * step_cost / 2;
      if (spent <= kShareOfFactor * factor_cost(path_, wanted / kOvershoot)) return true;
      ridge_ = wanted / kOvershoot;
    } else if (factor_ != nullptr) {
      if (steady_steps_ < kSteadySteps || factors_ == kMostFactors) return true;
      // The steps that are left grow as the root of the ratio by which the factor is off.
      const double steps_lost = std::log(std::max(1.0, unsolved.error)) / 2 *
                                (std::sqrt(apart(wanted, *ridge_)) - kOffAnyway);
      const bool moves = steps_lost * step_cost > factor_cost(path_, wanted);
      if (moves) ridge_ = wanted;
      rounding_ = !path_.K.stays_precise(path_.ridges_by_row(unsolved.weakest)) ||
                  (single() && basis_.shift() > path_.options.tolerance * unsolved.weakest);
      if (rounding_ || !moves) return !rounding_;
    }
    ++factors_;
    factor_ = path_.K.precondition(path_.ridges_by_row(*ridge_));
    rounding_ = factor_ == nullptr;
    return !rounding_;
  }

  bool step(const Unsolved& unsolved) {
    // The worst systems come first. Room that is left in the block goes to their other kind of
    // step.
    const double strong =
        std::max(kStrongRidge * ridge_.value_or(0), kKrylovRidge * path_.ridge_unit());
    Indices corrected;
    Indices krylov;
    for (const bool spare : {false, true}) {
      for (Index j = 0; j < unsolved.ridges.size(); ++j) {
        if (std::ssize(corrected) + std::ssize(krylov) == unsolved.width) break;
        if (factor_ == nullptr) {
          if (!spare) krylov.push_back(j);
          continue;
        }
        const bool plain = steps_ % 2 == 1 && unsolved.ridges[j] > strong;
        (plain != spare ? krylov : corrected).push_back(j);
      }
    }
    const auto& [plain, scaled] = unsolved.residuals;
    Matrix corrections = scaled(Eigen::all, corrected);
    if (!corrected.empty()) corrections = factor_->directions(corrections);
    ++steps_;
    poll(1);
    return basis_.extend(corrections, {plain(Eigen::all, krylov), scaled(Eigen::all, krylov)});
  }

  const Path& path_;
  Subspace& basis_;
  Tracker tracker_;
  std::optional<double> ridge_;  // the factor's
  double last_wanted_ = 0;
  int steady_steps_ = 0;
  const Preconditioner* factor_ = nullptr;
  int factors_ = 0;
  Index steps_ = 0;
  bool rounding_ = false;
};

}  // namespace

std::optional<std::vector<Fit>> fit_weak_ridges(const Path& path, FactorPlan plan) {
  double ridge = plan.ridge;
  // Iterative refinement serves one penalty, so a path needs a K that is precise without it.
  if (path.penalties.size() > 1 || plan.float64) path.K.raise_precision();
  while (true) {
    // An error of M's solve is magnified by K's eigenvalues over the ridge, in the energy norm.
    constexpr double kSlack = 0.03;
    const double slack = kSlack * std::sqrt(std::min(1.0, ridge / path.ridge_unit()));
    const Preconditioner* factor = path.K.precondition(path.ridges_by_row(ridge));
    if (factor != nullptr) {
      DualSubspace basis(path.K.stored(), path.M, path.Y, path.total, path.loss_tolerance(), slack);
      const Matrix targets =
          path.M.diagonal().cwiseInverse().cwiseProduct(path.M.weights()).asDiagonal() * path.Y;
      const Matrix none(path.Y.rows(), 0);
      basis.extend(factor->directions(targets), {none, none});
      Davidson davidson(path, basis, Tracker::from_all_directions(path), ridge);
      if (auto fits = davidson.run()) return fits;
      if (!davidson.blames_rounding()) return std::nullopt;
      ridge = davidson.ridge().value_or(ridge);
    }
    if (!path.K.raise_precision()) return std::nullopt;
  }
}

std::optional<std::vector<Fit>> fit_many_targets(const Path& path) {
  // It starts near Y's principal directions, by one step of the power method.
  constexpr Index kFirstBlock = 32;
  Random random(path.options.seed);
  const auto weighted = [&](const Matrix& mix) -> Matrix {
    return path.M.weights().asDiagonal() * product(path.Y, unit_columns(mix));
  };
  const Matrix start =
      weighted(inner(path.Y, weighted(random_matrix(path.Y.cols(), kFirstBlock, random))));
  while (true) {
    PrimalSubspace basis(path.K.stored(), path.M, path.Y, path.total, path.K.scale());
    if (!basis.extend(start, {Matrix(start.rows(), 0), {}})) return std::nullopt;
    Davidson davidson(path, basis, Tracker::from_no_direction(path), std::nullopt);
    if (auto fits = davidson.run()) return fits;
    if (!davidson.blames_rounding() || !path.K.raise_precision()) return std::nullopt;
  }
}

}  // namespace mtritc
