#include "learning/gradient.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "kernels/gram.hpp"
#include "linalg/microkernel.hpp"
#include "linalg/products.hpp"

namespace mtritc::learning {
namespace {

constexpr int kVectors = 4;
constexpr Index kChunk = kVectors * simd::kLanes<double>;  // features summed side by side

/// Overwrites each metric by the derivative of the logarithm of the profile there.
void log_slope(const Factor& factor, Matrix& metric) {
  auto t = metric.array();
  if (factor.profile == Profile::exponential) {
    t = -factor.gamma;
  } else if (factor.profile == Profile::matern32) {
    t = -3 * factor.gamma / (1 + (6 * factor.gamma * t).sqrt());
  } else {
    require(factor.profile == Profile::matern52, "This profile has no gradient.");
    t = (10 * factor.gamma * t).sqrt();
    t = -5 * factor.gamma * (1 + t) / (3 + t * (3 + t));
  }
}

/// Σᵢⱼ Gᵢⱼ Aᵢₖ Bⱼₖ for each k.
Vector product_sums(const MatrixView& G, const MatrixView& A, const MatrixView& B) {
  return A.cwiseProduct(product(G, B)).colwise().sum();
}

/// Σᵢⱼ Gᵢⱼ (Aᵢₖ − Bⱼₖ)² for each k.
Vector square_sums(const MatrixView& G, const MatrixView& A, const MatrixView& B) {
  Vector sums = -2 * product_sums(G, A, B);
  for (Index i = 0; i < A.rows(); ++i) sums += G.row(i).sum() * A.row(i).cwiseAbs2();
  for (Index j = 0; j < B.rows(); ++j) sums += G.col(j).sum() * B.row(j).cwiseAbs2();
  return sums;
}

/// Σᵢⱼ Gᵢⱼ |Aᵢₖ − Bⱼₖ| for each k. kChunk divides the number of columns.
Vector absolute_sums(const MatrixView& G, const MatrixView& A, const MatrixView& B) {
  using Chunk = Eigen::Array<double, 1, kChunk>;
  Vector sums(A.cols());
  Eigen::Array<double, Eigen::Dynamic, kChunk, Eigen::RowMajor> others(B.rows(), kChunk);
  for (Index k = 0; k < A.cols(); k += kChunk) {
    others = B.middleCols<kChunk>(k);
    Chunk sum = Chunk::Zero();
    for (Index i = 0; i < A.rows(); ++i) {
      const Chunk own = A.row(i).segment<kChunk>(k);
      for (Index j = 0; j < B.rows(); ++j) sum += G(i, j) * (own - others.row(j)).abs();
    }
    sums.segment<kChunk>(k) = sum;
  }
  return sums;
}

/// The rows as the space sees them, with zero columns added up to whole chunks.
Matrix scaled_rows(const Space& space, const MatrixView& X) {
  const Index features = std::ssize(space.features);
  Matrix Z = Matrix::Zero(X.rows(), round_up(features, kChunk));
  for (Index i = 0; i < X.rows(); ++i) {
    for (Index k = 0; k < features; ++k) Z(i, k) = X(i, space.features[k]) * space.scales[k];
  }
  return Z;
}

}  // namespace

TermGradient term_gradient(const Term& term, const MatrixView& X, const MatrixView& W) {
  require(term.factors.size() == 1, "Only a term of one factor has a gradient.");
  const Factor& factor = term.factors[0];
  const Space& space = factor.space;
  const Index features = std::ssize(space.features);
  require(std::ssize(space.scales) == features, "A gradient needs a scale for each feature.");
  Matrix Z = scaled_rows(space, X);
  if (space.metric == Metric::dot) {
    require(factor.profile == Profile::identity, "This profile has no gradient.");
    const Vector sums = term.weight * factor.gamma * product_sums(W, Z, Z).head(features);
    return {sums.sum(), sums};
  }

  Z.rowwise() -= Z.colwise().mean().eval();  // so that `square_sums` cancels few digits
  const Points points(space, X, central_point(X));
  const auto tiles = lower_tiles(ceil_div(X.rows(), kTile));
  const auto feature_sums = space.metric == Metric::manhattan ? absolute_sums : square_sums;
  Vector by_weight(std::ssize(tiles));
  Matrix by_relevance(std::ssize(tiles), Z.cols());
  parallel_for(std::ssize(tiles), volume(W.size(), 30 + 2 * features), [&](Index item, int) {
    const auto [row, col] = tiles[item];
    const auto A = Z.middleRows(row * kTile, std::min(kTile, Z.rows() - row * kTile));
    const auto B = Z.middleRows(col * kTile, std::min(kTile, Z.rows() - col * kTile));
    Matrix metric = Matrix::Zero(round_up(A.rows(), 4), kTile);
    points.metric_tile(space, row * kTile, A.rows(), points, col, metric.data());
    Matrix values(A.rows(), kTile);
    apply_profile(factor, metric.data(), values.data(), values.size());
    log_slope(factor, metric);

    auto G = values.leftCols(B.rows());
    const double copies = row == col ? 1 : 2;
    G.array() *=
        copies * term.weight * W.block(row * kTile, col * kTile, G.rows(), G.cols()).array();
    by_weight[item] = G.sum();
    G.array() *= metric.topLeftCorner(G.rows(), G.cols()).array();
    by_relevance.row(item) = feature_sums(G, A, B);
  });
  return {by_weight.sum(), by_relevance.leftCols(features).colwise().sum()};
}

}  // namespace mtritc::learning
