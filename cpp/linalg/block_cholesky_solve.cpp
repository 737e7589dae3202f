// The passes of a BlockCholesky over thin matrices: its solve, and its products.
#include <tuple>
#include <utility>

#include "common/parallel.hpp"
#include "linalg/products.hpp"
#include "linalg/tiles.hpp"

namespace mtritc {

namespace {

/// Multiplies the rows of X that are the panel `row`'s by `inverse`, or by its transpose.
void solve_diagonal(const Matrix& inverse, bool transposed, Index row, Matrix& X) {
  const Matrix right = X.middleRows(row * kSide, kSide);
  X.middleRows(row * kSide, kSide).setZero();
  add_triangular(inverse, transposed, right.data(), X.cols(), &X(row * kSide, 0));
}

Index padded_width(const MatrixView& X) {
  static_assert(SparseInverse::kColumnStep % simd::kColumnStep<float> == 0);
  return round_up(X.cols(), SparseInverse::kColumnStep);
}

}  // namespace

/// −X in either precision, for the panels to read from the last to the first. Its rows are rounded
/// when they are first asked for, so X may change above them meanwhile.
class BlockCholesky::Rounded {
 public:
  explicit Rounded(const Matrix& X) : X_(X) {}

  [[nodiscard]] Index cols() const { return X_.cols(); }

  template <class T>
  const T* from(Index first) {
    auto& [negated, done] = std::get<Copy<T>>(copies_);
    negated.resize(X_.rows(), cols());
    const Index count = X_.rows() - first - std::exchange(done, X_.rows() - first);
    round_negated(X_.data() + first * cols(), negated.data() + first * cols(), count * cols());
    return negated.data() + first * cols();
  }

 private:
  template <class T>
  struct Copy {
    MatrixOf<T> negated;
    Index done = 0;  // rows, from the last
  };
  const Matrix& X_;
  std::tuple<Copy<float>, Copy<double>> copies_;
};

/// out −= the panel's tiles times the later rows of X.
void BlockCholesky::subtract_panel(Index row, Rounded& X, double* out) const {
  const Index cols = X.cols();
  const Index count = across_ - row - 1;
  Matrix sums = Matrix::Zero(thread_count() * kSide, cols);
  const auto multiply = [&]<class T>(T* tiles) {
    const T* negated = X.from<T>((row + 1) * kSide);
    const auto add = [&](Index item, int thread) {
      const T* tile = tiles + item * kTileArea;
      simd::multiply_add<T>({tile, kSide, 1}, negated + item * kSide * cols, cols, kSide, kSide,
                            cols, &sums(thread * kSide, 0), cols,
                            upcoming(tile + kTileArea, item + 1 < count));
    };
    parallel_for(count, streamed(volume(8, count, kTileArea, cols)), add, Schedule::blocked);
  };
  std::visit(multiply, panels_[row].tiles);
  for (Index first = 0; first < sums.rows(); first += kSide) {
    Eigen::Map<Matrix>(out, kSide, cols) += sums.middleRows(first, kSide);
  }
}

/// The later rows of X −= the panel's tiles, transposed, times `in`.
void BlockCholesky::subtract_transposed_panel(Index row, const double* in, Matrix& X) const {
  const Index cols = X.cols();
  const Index count = across_ - row - 1;
  const auto multiply = [&]<class T>(T* tiles) {
    MatrixOf<T> negated(kSide, cols);
    round_negated(in, negated.data(), negated.size());
    const auto add = [&](Index item, int) {
      const T* tile = tiles + item * kTileArea;
      simd::multiply_add<T>({tile, 1, kSide}, negated.data(), cols, kSide, kSide, cols,
                            &X((row + 1 + item) * kSide, 0), cols,
                            upcoming(tile + kTileArea, item + 1 < count));
    };
    parallel_for(count, streamed(volume(8, count, kTileArea, cols)), add, Schedule::blocked);
  };
  std::visit(multiply, panels_[row].tiles);
}

Matrix BlockCholesky::solve(const MatrixView& B, const SparseInverse& rest) const {
  const Index done = std::ssize(panels_);
  Matrix X = padded(B, across_ * kSide, padded_width(B));
  for (Index row = 0; row < done; ++row) {
    solve_diagonal(panels_[row].inverse, true, row, X);
    subtract_transposed_panel(row, &X(row * kSide, 0), X);
  }
  rest.apply(X.middleRows(rank(), size_ - rank()));
  Rounded solved(X);
  for (Index row = done - 1; row >= 0; --row) {
    subtract_panel(row, solved, &X(row * kSide, 0));
    solve_diagonal(panels_[row].inverse, false, row, X);
  }
  return X.topLeftCorner(B.rows(), B.cols());
}

Matrix BlockCholesky::times(Index rank, const MatrixView& X) const {
  const Matrix wide = padded(X, across_ * kSide, padded_width(X));
  const Matrix negated = -wide;
  Rounded rounded(negated);
  Matrix Z = Matrix::Zero(rank, wide.cols());
  for (Index row = rank / kSide - 1; row >= 0; --row) {
    add_triangular(panels_[row].diagonal, false, &wide(row * kSide, 0), Z.cols(),
                   &Z(row * kSide, 0));
    subtract_panel(row, rounded, &Z(row * kSide, 0));
  }
  return Z.leftCols(X.cols());
}

Matrix BlockCholesky::transposed_times(const MatrixView& Z) const {
  const Matrix wide = padded(Z, Z.rows(), padded_width(Z));
  const Matrix negated = -wide;
  Matrix X = Matrix::Zero(across_ * kSide, wide.cols());
  for (Index row = 0; row < Z.rows() / kSide; ++row) {
    add_triangular(panels_[row].diagonal, true, &wide(row * kSide, 0), X.cols(),
                   &X(row * kSide, 0));
    subtract_transposed_panel(row, &negated(row * kSide, 0), X);
  }
  return X.topLeftCorner(size_, Z.cols());
}

}  // namespace mtritc
