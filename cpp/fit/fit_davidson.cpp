// Davidson's method: solve the reduced problem, precondition the residuals of its directions by a
// Cholesky factor, add them to the basis, and repeat. Whenever it stalls it returns nothing, and a
// slower solver takes over.
#include <utility>

#include "bases/dual_subspace.hpp"
#include "bases/primal_subspace.hpp"
#include "common/monitor.hpp"
#include "fit/accuracy.hpp"
#include "fit/factoring.hpp"
#include "fit/rounding.hpp"
#include "fit/tracker.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// The steps aim below the goal, so that the final rank search seldom needs another.
constexpr double kStepGoal = 0.7 * kErrorGoal;

// A search can add a direction that the steps passed over, so with many targets the first comes at
// this error, while the others have steps left to take with it.
constexpr double kFirstSearch = 20;

// A system takes a plain Krylov step every other time if its ridge is past this multiple of the
// factor's, and is strong enough for such steps.
constexpr double kStrongRidge = 15;

// The most times that the fits may be made and found wanting.
constexpr int kMostVerdicts = 8;

// The basis is dense, and is reduced every few steps. Past this size another solver is cheaper, and
// no run is shorter than this many steps.
constexpr double kMostOfRows = 0.7;
constexpr double kMostColumns = 2000;
constexpr Index kFewestSteps = 10;

constexpr double kBytesAnEntry = 4 * sizeof(double);  // three arrays, and a step's own

class Davidson {
 public:
  /// Until `factoring` has started, it takes plain steps.
  Davidson(const Path& path, Subspace& basis, Tracker tracker, Factoring& factoring)
      : path_(path),
        basis_(basis),
        tracker_(std::move(tracker)),
        factoring_(factoring),
        watch_(path, basis) {}

  std::optional<std::vector<Fit>> run() {
    double goal = kStepGoal;
    std::vector<Fit> fits;
    for (int verdict = 0; verdict < kMostVerdicts; ++verdict) {
      if (!converge(verdict == 0 && tracker_.growing() ? kFirstSearch : goal)) break;
      if (!tracker_.holding()) {
        fits = fit_structures(path_, basis_.problem(), tracker_.guess());
      }
      const Vector errors = errors_of(fits);
      tracker_.resume(fits, errors);
      if (!(errors.array() <= kErrorGoal).all()) continue;
      set_coefficients(path_, fits,
                       [&](const RidgeSystems& systems) { return basis_.solutions(systems); });
      Fit& hardest = fits[path_.weakest];
      const RidgeSystems systems = systems_of(hardest.U, path_.penalties[path_.weakest]);
      const Verified verified =
          verify(path_, basis_.problem(), hardest, errors[path_.weakest], basis_.images(systems));
      const bool biased = single() && verified.biased;
      if (verified.accurate && !biased) return fits;

      if (!biased && verified.rounding < errors[path_.weakest]) {
        goal /= 2;
      } else if (fits.size() == 1 && basis_.refine(systems, verified.images)) {
        tracker_.release();
      } else {
        rounding_ = true;
        break;
      }
    }
    return std::nullopt;
  }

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
    factoring_.forget_errors();
    while (true) {
      const Unsolved unsolved = tracker_.advance(basis_, goal);
      if (unsolved.ridges.size() == 0) return std::isfinite(unsolved.error);
      const Task task{unsolved.weakest, unsolved.strongest, unsolved.error, unsolved.width,
                      basis_.size()};
      const Index ahead = std::max<Index>(1, kFewestSteps - steps_) * unsolved.width;
      if (static_cast<double>(basis_.size() + ahead) > most) return false;

      using enum RoundingWatch::Finding;
      const auto finding =
          watch_.review(task, tracker_.followed(path_.weakest), factoring_.steady());
      if (finding == refined) {
        factoring_.forget_errors();
        continue;
      }
      if (finding == bearable && !factoring_.review(task)) return false;
      rounding_ = finding == too_coarse || factoring_.stalled() || !step(unsolved);
      if (rounding_) return false;
    }
  }

  bool step(const Unsolved& unsolved) {
    // The worst systems come first. Room that is left in the block goes to their other kind of
    // step.
    const double strong =
        std::max(kStrongRidge * factoring_.ridge(), kKrylovRidge * path_.ridge_unit());
    Indices corrected;
    Indices krylov;
    for (const bool spare : {false, true}) {
      for (Index j = 0; j < unsolved.ridges.size(); ++j) {
        if (std::ssize(corrected) + std::ssize(krylov) == unsolved.width) break;
        if (!factoring_.started()) {
          if (!spare) krylov.push_back(j);
          continue;
        }
        const bool plain =
            steps_ % 2 == 1 && factoring_.has_one_ridge() && unsolved.ridges[j] > strong;
        (plain != spare ? krylov : corrected).push_back(j);
      }
    }
    const auto& [plain, scaled] = unsolved.residuals;
    Matrix corrections = scaled(Eigen::all, corrected);
    if (!corrected.empty())
      corrections = factoring_.corrections(corrections, unsolved.ridges(corrected));
    ++steps_;
    poll(1);
    return basis_.extend(corrections, {plain(Eigen::all, krylov), scaled(Eigen::all, krylov)});
  }

  const Path& path_;
  Subspace& basis_;
  Tracker tracker_;
  Factoring& factoring_;
  RoundingWatch watch_;
  Index steps_ = 0;
  bool rounding_ = false;
};

}  // namespace

std::optional<std::vector<Fit>> fit_weak_ridges(const Path& path, const Task& task) {
  // Iterative refinement serves one penalty, so a path needs a K that is precise without it.
  if (path.penalties.size() > 1) path.K.raise_precision();
  Factoring factoring(path);
  while (true) {
    if (!factoring.restart(task)) return std::nullopt;
    // An error of M's solve is magnified by K's eigenvalues over the ridge, in the energy norm.
    constexpr double kSlack = 0.03;
    const double slack = kSlack * std::sqrt(std::min(1.0, factoring.ridge() / path.ridge_unit()));
    DualSubspace basis(path.K.stored(), path.M, path.Y, path.total, path.loss_tolerance(), slack);
    const Matrix targets =
        path.M.diagonal().cwiseInverse().cwiseProduct(path.M.weights()).asDiagonal() * path.Y;
    const Matrix none(path.Y.rows(), 0);
    basis.extend(
        factoring.corrections(targets, Vector::Constant(targets.cols(), factoring.ridge())),
        {none, none});
    Davidson davidson(path, basis, Tracker::from_all_directions(path), factoring);
    if (auto fits = davidson.run()) return fits;
    if (!davidson.blames_rounding() || !path.K.raise_precision()) return std::nullopt;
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
    Factoring factoring(path);
    Davidson davidson(path, basis, Tracker::from_no_direction(path), factoring);
    if (auto fits = davidson.run()) return fits;
    if (!davidson.blames_rounding() || !path.K.raise_precision()) return std::nullopt;
  }
}

}  // namespace mtritc
