#include "fit/sums.hpp"

#include "bases/nystrom.hpp"
#include "fit/path.hpp"
#include "linalg/dense_reduction.hpp"
#include "linalg/products.hpp"

namespace mtritc {

Sums partition_sums(const Gram& landmarks, const MatrixView& X, const LossOperator& M,
                    const MatrixView& Y) {
  require(X.rows() == M.size() && Y.rows() == M.size() && Y.allFinite(),
          "X, the loss and Y must have the same rows, and Y must be finite.");
  const Gram::Rows rows = landmarks.pack(X);
  const NystromFeatures features(landmarks, rows);
  const Matrix weighted = M.weights().asDiagonal() * Y;
  return {features.sparse_loss(M), features.project(M.target_factor()), features.project(weighted),
          weighted.cwiseProduct(Y).sum()};
}

std::vector<Fit> fit_sums(const Gram& landmarks, const Sums& sums,
                          const std::vector<Penalty>& penalties, const FitOptions& options) {
  const DirectFeatures features(landmarks);
  const Index m = features.factor().rank();
  require(m > 0 && sums.sparse.rows() == m && sums.sparse.cols() == m && sums.thin.rows() == m &&
              sums.R.rows() == m,
          "The sums were not made with these landmarks.");
  const PenaltyPath path(penalties, options, sums.total, landmarks.diagonal().mean());
  if (sums.total == 0) return path.empty_fits(landmarks.size(), sums.R.cols());

  const DenseReduction rotation(sums.sparse - product(sums.thin, sums.thin.transpose()));
  Reduced problem{rotation.tridiagonal(), rotation.rotate(sums.R), sums.total};
  if (problem.H.make_definite() > 1e-9) throw IndefiniteLoss();
  return path.solve(problem, [&](const Alternation& state, const Penalty&) {
    return features.coefficients(rotation.rotate_back(state.Z()));
  });
}

}  // namespace mtritc
