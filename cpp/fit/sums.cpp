#include "fit/sums.hpp"

#include <algorithm>
#include <utility>

#include "bases/dense_basis.hpp"
#include "bases/nystrom.hpp"
#include "fit/path.hpp"

namespace mtritc {
namespace {

DirectFeatures checked_factor(const Gram& landmarks, PivotedCholesky factor) {
  const Index m = landmarks.size();
  require(std::ssize(factor.order) == m && factor.R.cols() == m && factor.rank() <= m &&
              std::ranges::all_of(factor.order, [&](Index i) { return 0 <= i && i < m; }),
          "The factor was not made from these landmarks.");
  return DirectFeatures(std::move(factor));
}

}  // namespace

PivotedCholesky landmark_factor(const Gram& landmarks) {
  require((landmarks.diagonal().array().abs() < 1e100).all(),
          "The kernel overflows on the landmarks. Scale the data, or lower gamma or the degree.");
  return DirectFeatures(landmarks).factor();
}

Sums partition_sums(const Gram& landmarks, PivotedCholesky factor, const MatrixView& X,
                    const LossOperator& M, const MatrixView& Y) {
  require(X.rows() == M.size() && Y.rows() == M.size() && Y.allFinite(),
          "X, the loss and Y must have the same rows, and Y must be finite.");
  const Gram::Rows rows = landmarks.pack(X);
  const NystromFeatures features(landmarks, checked_factor(landmarks, std::move(factor)), rows);
  return features.sums(M, Y);
}

std::vector<Fit> fit_sums(const Gram& landmarks, PivotedCholesky factor, Sums sums,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  const DirectFeatures features = checked_factor(landmarks, std::move(factor));
  const Index m = features.factor().rank();
  const TargetSums& targets = sums.targets;
  require(m > 0 && sums.square.rows() == m && sums.square.cols() == m && sums.thin.rows() == m &&
              sums.feature_sum.size() == m && sums.weight > 0 && targets.R.rows() == m &&
              targets.sum.size() == targets.R.cols(),
          "The sums were not made with these landmarks.");
  require(sums.square.allFinite() && targets.total < 1e130,
          "The sums over the rows overflow. Scale the data, or lower gamma or the degree.");
  const PenaltyPath path(penalties, options, targets.total, landmarks.diagonal().mean());
  if (targets.total == 0) return path.empty_fits(landmarks.size(), targets.R.cols());

  constexpr double kBeyondRounding = 1e-9;
  const DenseBasis basis(features, sums, options.intercept);
  if (basis.indefiniteness() > kBeyondRounding) throw IndefiniteLoss();
  return path.solve(basis.reduce(targets),
                    [&](const Matrix& Z, const Matrix&) { return basis.coefficients(Z); });
}

}  // namespace mtritc
