#include "linalg/small.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>

#include "linalg/products.hpp"

namespace mtritc {
namespace {

using Householder = Eigen::HouseholderQR<Eigen::MatrixXd>;

/// `count` columns of the square Q, from `first`.
Matrix columns_of_q(const Householder& qr, Index first, Index count) {
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(qr.rows(), count);
  columns.middleRows(first, count).setIdentity();
  columns.applyOnTheLeft(qr.householderQ());
  return columns;
}

void for_column_blocks(Matrix& B, const std::function<void(MatrixSlot)>& solve) {
  if (B.size() == 0) return;
  const Index step = std::clamp<Index>(round_up(ceil_div(B.cols(), 2), 24), 24, 192);
  parallel_ranges(B.cols(), step, streamed(volume(4, B.rows(), B.size())),
                  [&](Index first, Index count) { solve(B.middleCols(first, count)); });
}

}  // namespace

Spectrum symmetric_eigen(const MatrixView& A) {
  if (A.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen{Eigen::MatrixXd(A)};
  return {eigen.eigenvalues().reverse(), eigen.eigenvectors().rowwise().reverse()};
}

QR thin_qr(const MatrixView& A) {
  // Cholesky QR is all matrix products, and is as accurate while the columns are far from parallel.
  constexpr Index kFewEntries = 1500;  // up to here, Householder's is as quick
  constexpr double kMostGrowth = 100;  // of the rounding, for each column
  if (A.size() > kFewEntries && A.rows() >= A.cols()) {
    const Matrix gram = inner(A, A);
    if (const auto R = cholesky(gram)) {
      const Matrix inverse = solve_upper(*R, Matrix::Identity(A.cols(), A.cols()));
      const double growth = gram.diagonal().dot(inverse.rowwise().squaredNorm());
      if (growth < volume(kMostGrowth, A.cols())) return {product(A, inverse), *R};
    }
  }
  const Householder qr{Eigen::MatrixXd(A)};
  const Index rank = std::min(A.rows(), A.cols());
  const Matrix R = qr.matrixQR().topRows(rank).triangularView<Eigen::Upper>();
  const Vector signs = R.diagonal().unaryExpr([](double r) { return r < 0 ? -1.0 : 1.0; });
  return {columns_of_q(qr, 0, rank) * signs.asDiagonal(), signs.asDiagonal() * R};
}

Matrix orthogonal_complement(const MatrixView& A) {
  if (A.cols() == 0) return Matrix::Identity(A.rows(), A.rows());
  return columns_of_q(Householder(Eigen::MatrixXd(A)), A.cols(), A.rows() - A.cols());
}

BlockReflector triangularize(MatrixSlot A) {
  const Householder qr{Eigen::MatrixXd(A)};
  const Index count = qr.hCoeffs().size();
  A = qr.matrixQR().triangularView<Eigen::Upper>();
  BlockReflector reflector{qr.matrixQR().leftCols(count).triangularView<Eigen::UnitLower>(),
                           Matrix::Zero(count, count)};
  const Matrix overlaps = inner(reflector.V, reflector.V);
  Matrix& T = reflector.T;
  for (Index j = 0; j < count; ++j) {
    T(j, j) = qr.hCoeffs()[j];
    for (Index i = 0; i < j; ++i)
      T(i, j) = -T(j, j) * T.row(i).head(j).dot(overlaps.row(j).head(j));
  }
  return reflector;
}

std::optional<Matrix> cholesky(const MatrixView& A) {
  const Eigen::LLT<Eigen::MatrixXd> factor{Eigen::MatrixXd(A)};
  if (factor.info() != Eigen::Success) return std::nullopt;
  return Matrix(factor.matrixU());
}

Matrix solve_upper(const MatrixView& R, Matrix B) {
  for_column_blocks(
      B, [&](MatrixSlot block) { R.triangularView<Eigen::Upper>().solveInPlace(block); });
  return B;
}

Matrix solve_upper_transposed(const MatrixView& R, Matrix B) {
  for_column_blocks(B, [&](MatrixSlot block) {
    R.triangularView<Eigen::Upper>().transpose().solveInPlace(block);
  });
  return B;
}

}  // namespace mtritc
