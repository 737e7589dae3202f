#include "baselines/split_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/evaluate.hpp"
#include "linalg/pivoted_cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc::baselines {
namespace {

// So few landmarks that products with L cost less than one with K. With the intercept's column,
// the bounds are whole multiples of the vector width.
constexpr double kRowsPerLandmark = 32;
constexpr double kLeastLandmarks = 127;
constexpr double kMostLandmarks = 1023;
constexpr double kFactorMemoryShare = 0.1;
constexpr double kLeastPivot = 1e-6;  // of the first. Smaller ones would magnify the rounding in L.

/// Rows spread evenly over the data.
Indices candidates(const Workspace& K) {
  const Index rows = K.gram().size();
  const double room = kFactorMemoryShare * K.bytes() / volume(rows, sizeof(double));
  const double wanted =
      std::clamp(static_cast<double>(rows) / kRowsPerLandmark, kLeastLandmarks, kMostLandmarks);
  return spread_rows(rows, std::clamp<Index>(static_cast<Index>(std::min(wanted, room)), 1, rows));
}

}  // namespace

SplitKernel::SplitKernel(Workspace& K) : K_(K), diagonal_(K.gram().diagonal()) {
  const Gram& gram = K.gram();
  const Indices tried = candidates(K);
  Matrix among(tried.size(), tried.size());
  kernel_matrix(gram.subset(tried), among);
  const PivotedCholesky cholesky = pivoted_cholesky(std::move(among));

  Index count = 0;
  while (count < cholesky.rank() && cholesky.R(count, count) > kLeastPivot * cholesky.R(0, 0)) {
    landmarks_.push_back(tried[cholesky.order[count++]]);
  }
  factor_ = cholesky.R.topLeftCorner(count, count);
  features_.setOnes(gram.size(), count + 1);
  if (count == 0) return;

  features_.leftCols(count) =
      solve_upper_transposed(factor_, kernel_columns(gram, landmarks_).transpose()).transpose();

  const double largest = diagonal_.maxCoeff();
  diagonal_ -= features_.leftCols(count).rowwise().squaredNorm();
  require(diagonal_.minCoeff() >= -1e-3 * largest,
          "The kernel matrix is not positive semi-definite.");
  diagonal_ = diagonal_.cwiseMax(0.0);
  if (diagonal_.maxCoeff() < 1e-11 * largest) diagonal_.setZero();
}

Matrix SplitKernel::remainder(const Matrix& V) const {
  const MatrixView L = features_.leftCols(rank());
  Matrix result = K_.stored().apply(V);
  add_product(result, L, -inner(L, V));
  return result;
}

Matrix SplitKernel::coefficients(const Matrix& Z, const Matrix& V) const {
  Matrix B = V;
  B(landmarks_, Eigen::all) +=
      solve_upper(factor_, Z.topRows(rank()) - inner(features_.leftCols(rank()), V));
  return B;
}

}  // namespace mtritc::baselines
