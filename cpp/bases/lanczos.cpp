#include "bases/lanczos.hpp"

#include <algorithm>
#include <cmath>

#include "common/monitor.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// Cholesky QR leaves a block orthonormal if no direction of it has less squared norm than these
// shares of the block's mean, of the mean that Gram–Schmidt removed, and of what it came from.
constexpr double kSoundShare = 1e-5;
constexpr double kSoundOfRemoved = 0.1;
constexpr double kSoundOfEnergy = 1e-14;

// Otherwise the factor is shifted above the rounding of the Gram matrix, and of the block itself.
constexpr double kGramShift = 1e-12;
constexpr double kBlockShift = 1e-24;

// A column has vanished if its pivot, and its row of R, are below these shares of the whole.
constexpr double kVanishedPivot = 1e-5;
constexpr double kVanishedRow = 1e-11;

// Each pass gains several digits, so this many mean a breakdown.
constexpr int kMostPasses = 12;

}  // namespace

Lanczos::Lanczos(const KernelOperator& K, const LossOperator& M, const MatrixView& Y,
                 double tolerance, std::uint64_t seed)
    : K_(K),
      M_(M),
      width_(block_width(Y.cols())),
      rows_(round_up(Y.rows(), width_)),
      random_(seed),
      W_(rows_, K.precision()),
      T_{Matrix(0, width_ + 1)} {
  Matrix W = padded(M.solve(M.weights().asDiagonal() * Y, tolerance), rows_, width_);
  const double scale = W.norm() / std::sqrt(static_cast<double>(Y.size()));
  W.topRightCorner(Y.rows(), width_ - Y.cols()) =
      scale * random_matrix(Y.rows(), width_ - Y.cols(), random_);
  start_ = orthonormalize(std::move(W), 0).leftCols(Y.cols());
}

Matrix Lanczos::times_m(const Matrix& W) const {
  if (rows_ == M_.size()) return M_.apply(W);
  Matrix V(rows_, W.cols());
  V << M_.apply(W.topRows(M_.size())), M_.diagonal().mean() * W.bottomRows(rows_ - M_.size());
  return V;
}

/// Makes W orthonormal, and orthogonal to the basis, as the next block. Returns the upper
/// triangular R with W = next block · R. `scale` is the size of what W was the small remainder of.
///
/// One pass of Gram–Schmidt and Cholesky QR is nearly always enough. If W has lost rank, a little
/// noise and a shifted factor turn its null columns into new directions over a few more passes.
Matrix Lanczos::orthonormalize(Matrix W, double scale) {
  const Matrix identity = Matrix::Identity(width_, width_);
  Matrix R = identity;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const Matrix overlaps = size() > 0 ? W_.overlaps(times_m(W)) : Matrix();
    W_.add_to(W, -overlaps);
    const double removed = overlaps.squaredNorm();
    const Matrix V = times_m(W);
    const Matrix gram = inner(W, V);
    require(gram.allFinite(), "The kernel's values are too large to work with. Scale the data.");
    const double energy = std::max({gram.trace() + removed, pass == 0 ? scale * scale : 1, 1e-200});
    const double least =
        (kSoundShare * gram.trace() + kSoundOfRemoved * removed) / static_cast<double>(width_);
    const bool sound = cholesky(gram - (least + kSoundOfEnergy * energy) * identity).has_value();
    const double shift = sound ? 0 : kGramShift * gram.trace() + kBlockShift * energy;
    const Matrix factor = cholesky(gram + shift * identity).value_or(std::sqrt(energy) * identity);
    const Matrix inverse = solve_upper(factor, identity);
    R = product(factor, R);
    W = product(W, inverse);
    if (sound) {
      next_v_ = product(V, inverse);
      next_w_ = std::move(W);
      return R;
    }
    // A column that has vanished, and whose row of R is negligible, is free to be anything.
    for (Index j = 0; j < width_; ++j) {
      if (factor(j, j) > kVanishedPivot * std::sqrt(energy)) continue;
      if (R.row(j).norm() > kVanishedRow * (R.norm() + scale)) continue;
      W.col(j) = random_matrix(rows_, 1, random_) / std::sqrt(M_.diagonal().sum());
      R.row(j).setZero();
    }
  }
  throw std::invalid_argument("The Lanczos basis broke down. Use solver='direct'.");
}

void Lanczos::step() {
  // K Vⱼ = Wⱼ₋₁ Cⱼᵀ + Wⱼ Aⱼ + Wⱼ₊₁ Cⱼ₊₁, with A on T's diagonal and the couplings C below it.
  Matrix W = K_.apply(next_v_.topRows(K_.size()));
  if (rows_ != K_.size()) W = padded(W, rows_, width_);
  if (size() > 0) add_product(W, previous_w_, -coupling_.transpose());
  Matrix A = inner(next_v_, W);
  add_product(W, next_w_, -A);
  A = (0.5 * (A + A.transpose())).eval();

  W_.append(next_w_);
  T_.columns.conservativeResize(W_.cols(), Eigen::NoChange);
  previous_w_ = std::move(next_w_);
  coupling_ = complete() ? Matrix::Zero(width_, width_) : orthonormalize(std::move(W), A.norm());
  for (Index j = 0; j < width_; ++j) {
    T_.columns.row(size() - width_ + j) << A.row(j).tail(width_ - j),
        coupling_.col(j).head(j + 1).transpose();
  }
  poll(1);
}

Matrix Lanczos::G() const { return padded(start_, size(), start_.cols()); }

Matrix Lanczos::residual(const MatrixView& X) const {
  return product(coupling_, X.bottomRows(width_));
}

Matrix Lanczos::combine(const MatrixView& X) const {
  return M_.apply(W_.combine(X).topRows(M_.size()));
}

}  // namespace mtritc
