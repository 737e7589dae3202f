// Grows a Lanczos basis until predictions are within the tolerance, in float32 where that can do
// it. Its first steps show whether a Cholesky factor would be cheaper, and then it hands over.
#include <optional>

#include "bases/lanczos_basis.hpp"
#include "common/parallel.hpp"
#include "fit/accuracy.hpp"
#include "fit/forecast.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// The first forecast is after this many steps. Until the end is near, the next is after as many
// again and a third of the run.
constexpr Index kForecastSteps = 2;

// Convergence speeds up as it goes, so it takes this share of the steps that seem to be left.
constexpr double kShareOfStepsLeft = 0.6;

// A forecast looks for the ridge from this far below the last one's.
constexpr double kRidgeFall = 4;

// Early forecasts overshoot the noise, so float32 is given up at once only where the noise is this
// share of the error, or this many tolerances.
constexpr double kNoiseShare = 0.1;
constexpr double kHopelessNoise = 5;

// Less noise than this, in tolerances, needs neither a check nor a refinement.
constexpr double kHarmlessNoise = 0.03;

// How far below zero, relative to its norm, rounding can put T's eigenvalues: in float32 before it
// matters, and in a user's matrix that was once float32.
constexpr double kIndefiniteInFloat32 = 1e-6;
constexpr double kIndefinite = 1e-5;

/// Why a run stopped growing.
struct Stop {
  Outcome outcome;
  double noise;
  std::optional<Task> task;  ///< set if Davidson's method should take over
};

/// Steps until the forecast error is below `goal`, or something else stops it.
Stop grow(const Path& path, Lanczos& lanczos, double goal, double cap, bool may_factor) {
  const double start = path.start_ridge(path.penalties[path.weakest]);
  const bool single = path.K.stored().precision() == Precision::float32;
  std::vector<Forecast> past;
  Forecast last{.ridge = start};
  for (Index steps = kForecastSteps;;) {
    for (Index step = 0; step < steps && !lanczos.complete(); ++step) {
      const double bytes = volume(sizeof(double), path.Y.rows() + lanczos.size(), lanczos.size());
      if (bytes > path.K.basis_bytes()) return {Outcome::memory_limit, last.noise, {}};
      lanczos.step();
    }
    const Forecast now = forecast(path, lanczos, std::max(start, last.ridge / kRidgeFall), cap);
    past.push_back(now);
    const double bearable = single ? std::min(kNoiseShare * now.error, kHopelessNoise) : now.error;
    const bool noisy = now.noise > std::max(1.0, bearable);
    if (may_factor && now.error > goal) {
      if (auto task = hand_over(path, lanczos, past)) {
        return {Outcome::converged, now.noise, task};
      }
    }
    // A factor can still save float32, and it takes two forecasts to know.
    const bool early = may_factor && past.size() < 2 && now.error > goal && !lanczos.complete();
    if (noisy && !early) return {Outcome::precision_limit, now.noise, {}};
    if (now.error <= goal || lanczos.complete()) return {Outcome::converged, now.noise, {}};

    const double rate = std::log(last.error / now.error) / static_cast<double>(steps);
    const Index most = kForecastSteps + lanczos.size() / lanczos.width() / 3;
    const double left = rate > 0 ? kShareOfStepsLeft * std::log(now.error / goal) / rate : HUGE_VAL;
    steps = std::max<Index>(1, std::lround(std::ceil(std::min(left, static_cast<double>(most)))));
    last = now;
  }
}

/// What the solutions B lack because the basis is in float32 too. K magnifies that error only along
/// its leading eigenvectors, which the basis holds, so one step of iterative refinement removes it.
Matrix refinement(const Path& path, const Lanczos& lanczos, const LanczosBasis& basis,
                  const RidgeSystems& systems, const Matrix& B) {
  const Matrix residual = path.M.weights().asDiagonal() * product(path.Y, systems.directions) -
                          path.M.apply(path.K.stored().apply(B)) - B * systems.ridges.asDiagonal();
  return lanczos.combine(basis.solve_projected(systems.ridges, lanczos.project(residual)));
}

/// The fits, or else the task for Davidson's method, or neither if float32 is too little.
struct Attempt {
  std::vector<Fit> fits = {};
  std::optional<Task> task = {};
};

/// The whole path in the workspace's present precision.
Attempt attempt(const Path& path, bool may_factor) {
  const bool single = path.K.stored().precision() == Precision::float32;
  Lanczos lanczos(path.K.stored(), path.M, path.Y, path.loss_tolerance(), path.options.seed);
  double cap = std::numeric_limits<double>::infinity();
  for (double goal = kErrorGoal;; goal /= 2) {
    auto [outcome, noise, task] = grow(path, lanczos, goal, cap, may_factor);
    if (task) return {{}, task};
    if (single && outcome == Outcome::precision_limit) return {};
    const LanczosBasis basis(lanczos, path.total);
    if (single && basis.indefiniteness() > kIndefiniteInFloat32) return {};
    require(basis.indefiniteness() < kIndefinite,
            "The kernel matrix is not positive semi-definite.");

    const double share = path.K.stored().rounded_share();
    const bool rough = single && share < 1 && noise / share > kHarmlessNoise;
    std::vector<Fit> fits = fit_structures(path, basis.problem());
    set_coefficients(path, fits, [&](const RidgeSystems& systems) {
      Matrix B = lanczos.combine(basis.solve(systems.ridges, systems.directions));
      if (rough) B += refinement(path, lanczos, basis, systems, B);
      return B;
    });

    Fit& hardest = fits[path.weakest];
    const RidgeSystems systems = systems_of(hardest.U, path.penalties[path.weakest]);
    const Matrix residual = lanczos.residual(basis.solve(systems.ridges, systems.directions));
    const double unfinished = prediction_error(path, systems, inner(residual, residual));
    // A search has no use for the optimality, and needs the check only where rounding could matter.
    if (fits.size() > 1 && unfinished <= kErrorGoal && noise < kHarmlessNoise) {
      return {std::move(fits)};
    }
    const Matrix images = path.K.stored().apply(hardest.B * column_lengths(hardest.U).asDiagonal());
    const Verified verified = verify(path, basis.problem(), hardest, unfinished, images);
    // Rounding that hardly shows in the residuals can still bias the norms, and so the ridges.
    const bool biased = single && outcome == Outcome::converged && verified.biased;
    if (verified.accurate && biased) return {};
    if (verified.accurate) return {std::move(fits)};

    if (outcome == Outcome::converged) {
      cap = systems.ridges.minCoeff();
      if (unfinished > verified.rounding && !lanczos.complete()) continue;
      if (single) return {};
      outcome = Outcome::precision_limit;
    }
    hardest.outcome = outcome;
    return {std::move(fits)};
  }
}

}  // namespace

std::vector<Fit> fit_lanczos(const Path& path) {
  for (bool may_factor = true;;) {
    auto [fits, task] = attempt(path, may_factor);
    if (!fits.empty()) return std::move(fits);
    if (!task) {
      path.K.raise_precision();
      continue;
    }
    if (auto factored = fit_weak_ridges(path, *task)) return std::move(*factored);
    may_factor = false;
  }
}

}  // namespace mtritc
