#include "evidence/choose.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "bases/lanczos.hpp"
#include "evidence/probes.hpp"
#include "linalg/band_reduction.hpp"

namespace mtritc::evidence {
namespace {

// The narrowest Lanczos block holds this many directions of Y, and probes in its other columns.
constexpr Index kWidth = 8;
constexpr Index kDirections = 4;
constexpr int kPowerIterations = 2;

// The ridges reach from where a fit is a constant down to where it would need float64 and many
// times the steps: a share of K's diagonal, or of its trace.
constexpr double kStrongestOfTrace = 100;
constexpr double kWeakestOfDiagonal = 1e-4;
constexpr double kWeakestOfTrace = 1e-7;
constexpr double kLogRidgeStep = 0.35;  // a fit's error hardly changes over one step

// λ1 is the strongest within this share of the best gain in likelihood, since that fits soonest.
constexpr double kIndifference = 0.005;
// If no direction is worth fitting, λ1 is well past the point at which the last one vanishes.
constexpr double kVanishingMargin = 10;

// A residual's square bounds the error of its quadratic form, and several times too high. These
// shares of J, and of the degrees of freedom, are allowed just below the weakest ridge that is
// chosen.
constexpr double kMisfitResidual = 0.5;
constexpr double kTraceResidual = 1.0;
constexpr Index kFirstSteps = 3;
constexpr Index kMostSteps = 100;

/// The two terms of the likelihood, at each of some rising ridges.
struct Curves {
  Matrix misfit;  ///< J over yᵀ W y, with a column for each direction
  Vector degrees_of_freedom;
  Vector log_det;
};

/// The run's first `directions` columns have unit norm, and its others are probes.
Curves curves(const Lanczos& lanczos, Index directions, const Vector& ridges) {
  const BandReduction rotation(lanczos.T());
  Tridiagonal T = rotation.tridiagonal();
  T.make_definite();
  const Matrix G = rotation.rotate(lanczos.G());
  const Matrix forms = ridges.asDiagonal() * T.inverse_forms(ridges, G);

  // tr(K (K + r)⁻¹) is the degrees of freedom, and its integral over log r the determinant.
  const Index probes = kWidth - directions;
  const double whole = G.rightCols(probes).squaredNorm() / static_cast<double>(probes);
  const Vector freedom = (whole - forms.rightCols(probes).rowwise().mean().array()).max(0.0);
  Vector log_det = freedom;
  for (Index i = ridges.size() - 2; i >= 0; --i) {
    log_det[i] = log_det[i + 1] + kLogRidgeStep * (freedom[i] + freedom[i + 1]) / 2;
  }
  return {forms.leftCols(directions).cwiseMax(std::numeric_limits<double>::min()), freedom,
          log_det};
}

/// One λ1, and what a fit with it would be.
struct Candidate {
  double lambda1 = 0;
  double deviance = 0;  ///< summed over the directions. That of a constant is 0.
  Index weakest = 0;    ///< the index of its weakest ridge, or past the end if all vanish
};

/// Each direction takes the ridge at which its objective is least, or else vanishes.
Candidate assess(const Curves& at, const Vector& ridges, const Vector& totals, double samples,
                 const Penalty& penalty) {
  const Vector costs =
      ridges.unaryExpr([&](double r) { return penalty.cost(std::sqrt(penalty.lambda1 / r)); });
  Candidate candidate{penalty.lambda1, 0, ridges.size()};
  for (Index j = 0; j < totals.size(); ++j) {
    Index i = 0;
    if (!penalty.learns_structure()) {
      (ridges.array() - penalty.lambda1).abs().minCoeff(&i);
    } else if ((at.misfit.col(j) + costs / totals[j]).minCoeff(&i) >= 1) {
      continue;
    }
    candidate.deviance += std::log(at.misfit(i, j)) + at.log_det[i] / samples;
    candidate.weakest = std::min(candidate.weakest, i);
  }
  return candidate;
}

/// Halves λ1 from where nothing is fitted, until a direction reaches the weakest ridge.
Candidate best_candidate(const Curves& at, const Vector& ridges, const Vector& totals,
                         double samples, Penalty penalty) {
  // A column of U that costs all of yᵀ W y is no longer than this.
  const double length =
      penalty.learns_structure()
          ? std::min(totals[0] / penalty.lambda2, std::sqrt(totals[0] / penalty.frobenius))
          : 1;
  penalty.lambda1 = ridges[ridges.size() - 1] * length * length;
  std::vector<Candidate> path;
  do {
    const Candidate next = assess(at, ridges, totals, samples, penalty);
    if (next.weakest == ridges.size()) path.clear();  // only the last constant is of interest
    path.push_back(next);
    penalty.lambda1 /= 2;
  } while (path.back().weakest > 0 && std::isnormal(penalty.lambda1));

  const double least = std::ranges::min(path, {}, &Candidate::deviance).deviance;
  Candidate best = *std::ranges::find_if(path, [&](const Candidate& candidate) {
    return !(candidate.deviance > least + kIndifference * std::abs(least));
  });
  if (best.weakest == ridges.size()) best.lambda1 *= kVanishingMargin;
  return best;
}

/// Whether the run has converged far enough to trust the curves at ridges[i].
bool converged(const Lanczos& lanczos, const Curves& at, const Vector& ridges, Index i) {
  const auto X = lanczos.T().solve(ridges[i], lanczos.G());
  if (!X) return true;  // rounding has overtaken this ridge, and more steps cannot help
  const Vector squares = lanczos.residual(*X).colwise().squaredNorm();
  const Index directions = at.misfit.cols();
  const Vector allowed = kMisfitResidual * at.misfit.row(i);
  return (squares.head(directions).array() <= allowed.array()).all() &&
         squares.tail(kWidth - directions).mean() <= kTraceResidual * at.degrees_of_freedom[i];
}

}  // namespace

double choose_lambda1(Workspace& K, const Vector& weights, const MatrixView& Y,
                      const Indices& original, double samples, const Penalty& penalty) {
  const Index rows = K.gram().size();
  require(Y.rows() == rows && weights.size() == rows && std::ssize(original) == rows &&
              std::ranges::all_of(original, [&](Index i) { return 0 <= i && i < rows; }),
          "The kernel, the weights and the targets must have the same rows.");
  require((Y.array().abs() <= 1e60).all(), "The targets must be below 1e60. Scale them.");
  const Vector shares = weights / weights.mean();  // which keep the run within float32's range
  if (!std::isnormal(shares.dot(Y.rowwise().squaredNorm())) || K.scale() == 0) return 1;

  Matrix start = trace_probes(K, shares, Y, original, kWidth);
  // One ridge serves all the targets, so it must suit a typical direction and not the leading ones.
  const Matrix scores = principal_scores(Y, shares, start.leftCols(kDirections),
                                         penalty.learns_structure() ? kPowerIterations : 0);
  const Vector squares = scores.cwiseAbs2().transpose() * shares;
  start.leftCols(scores.cols()) = scores * squares.cwiseSqrt().cwiseInverse().asDiagonal();

  const double trace = K.scale() * static_cast<double>(rows);
  const double weakest = trace * std::max(kWeakestOfDiagonal / samples, kWeakestOfTrace);
  const auto count =
      static_cast<Index>(std::log(kStrongestOfTrace * trace / weakest) / kLogRidgeStep);
  const Vector ridges = Vector::NullaryExpr(
      count, [&](Index i) { return weakest * std::exp(kLogRidgeStep * static_cast<double>(i)); });
  // A constant is trusted only once the ridges down to K's diagonal are known to be no better.
  const Index diagonal = (ridges.array() < trace / samples).count();

  const Graph no_graph(IndexMatrix(rows, 0));
  const LossOperator W(shares, no_graph, 0, Y, TargetGraph::shifted, 0);
  Lanczos lanczos(K.stored(), W, start, std::numeric_limits<float>::epsilon(), 0);
  for (Index steps = kFirstSteps;; steps += 1 + steps / 3) {
    while (lanczos.size() < steps * kWidth && !lanczos.complete()) lanczos.step();
    const Curves at = curves(lanczos, scores.cols(), ridges);
    const Candidate best =
        best_candidate(at, weights.mean() * ridges, weights.mean() * squares, samples, penalty);
    const Index needed = std::clamp<Index>(best.weakest - 1, 0, diagonal);
    if (lanczos.complete() || steps >= kMostSteps || converged(lanczos, at, ridges, needed)) {
      return best.lambda1;
    }
  }
}

}  // namespace mtritc::evidence
