#include "fit/sums.hpp"

#include <algorithm>
#include <utility>

#include "bases/nystrom.hpp"
#include "fit/path.hpp"
#include "linalg/dense_reduction.hpp"
#include "linalg/products.hpp"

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
  const Matrix weighted = M.weights().asDiagonal() * Y;
  return {features.sparse_loss(M), features.project(M.target_factor()), features.project(weighted),
          weighted.cwiseProduct(Y).sum()};
}

std::vector<Fit> fit_sums(const Gram& landmarks, PivotedCholesky factor, const Sums& sums,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  const DirectFeatures features = checked_factor(landmarks, std::move(factor));
  const Index m = features.factor().rank();
  require(m > 0 && sums.sparse.rows() == m && sums.sparse.cols() == m && sums.thin.rows() == m &&
              sums.R.rows() == m,
          "The sums were not made with these landmarks.");
  require(sums.sparse.allFinite() && sums.total < 1e130,
          "The sums over the rows overflow. Scale the data, or lower gamma or the degree.");
  const PenaltyPath path(penalties, options, sums.total, landmarks.diagonal().mean());
  if (sums.total == 0) return path.empty_fits(landmarks.size(), sums.R.cols());

  const DenseReduction rotation(sums.sparse - product(sums.thin, sums.thin.transpose()));
  Reduced problem{rotation.tridiagonal(), rotation.rotate(sums.R), sums.total};
  if (problem.H.make_definite() > 1e-9) throw IndefiniteLoss();
  return path.solve(problem, [&](const Matrix& Z, const Matrix&) {
    return features.coefficients(rotation.rotate_back(Z));
  });
}

}  // namespace mtritc
