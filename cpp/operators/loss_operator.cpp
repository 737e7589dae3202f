#include "operators/loss_operator.hpp"

#include <cmath>
#include <utility>

#include "common/monitor.hpp"
#include "common/parallel.hpp"
#include "linalg/products.hpp"

namespace mtritc {
namespace {

// Rows are padded to whole chunks of this many columns, which stay in registers.
constexpr Index kChunk = 8;
using Chunk = Eigen::Array<double, kChunk, 1>;

// Conjugate gradients end within N steps but for rounding. Far more means that M is near singular.
constexpr Index kLeastSteps = 1000;
constexpr Index kStepsARow = 10;

// With graphs this many times heavier than the weights, fewer than six digits of those are left.
constexpr double kStiffest = 1e10;

constexpr const char* kTooStiff =
    "lambda3 or lambda4 is so large that the rows' own weights are lost in rounding. Lower it.";

/// Columns [col, col + Width) of one row of (diag(d) − λ3 S0) V, summed in registers.
template <int Width>
void sparse_row(const Graph& graph, double lambda3, double d, const MatrixView& V, Index row,
                Index col, Matrix& out) {
  using Part = Eigen::Array<double, Width, 1>;
  const auto part = [&](Index i) { return Eigen::Map<const Part>(&V.coeffRef(i, col)); };
  Part sum = Part::Zero();
  for (Index e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) sum += part(graph.indices[e]);
  Eigen::Map<Part>(&out(row, col)) = d * part(row) - lambda3 * sum;
}

template <class M>
auto chunk(M& A, Index row, Index col) {
  return A.row(row).template segment<kChunk>(col).transpose().array();
}

template <class Body>
void for_chunks(const Matrix& A, Body body) {
  for (Index row = 0; row < A.rows(); ++row) {
    for (Index col = 0; col < A.cols(); col += kChunk) body(row, col);
  }
}

/// The dot product of each column of A with the same column of B.
Eigen::ArrayXd column_dots(const Matrix& A, const Matrix& B) {
  Eigen::ArrayXd dots = Eigen::ArrayXd::Zero(A.cols());
  for_chunks(A, [&](Index row, Index col) {
    dots.segment<kChunk>(col) += chunk(A, row, col) * chunk(B, row, col);
  });
  return dots;
}

}  // namespace

IndefiniteLoss::IndefiniteLoss()
    : std::invalid_argument(
          "With target_graph='cosine' and this lambda4, M = I + lambda3 L0 + lambda4 L1 is not "
          "positive definite, because some cosines between rows of y are negative, and the "
          "objective has no minimum. Lower lambda4, or use target_graph='shifted'.") {}

LossOperator::LossOperator(Vector weights, const Graph& graph, double lambda3, const MatrixView& Y,
                           TargetGraph target_graph, double lambda4,
                           const std::optional<TargetTotals>& totals)
    : weights_(std::move(weights)), graph_(graph), lambda3_(lambda3), factor_(Y.rows(), 0) {
  require(size() > 0 && graph.size() == size() && Y.rows() == size(),
          "The weights, the graph and the targets must have the same rows.");
  require((weights_.array() > 0).all() && lambda3 >= 0 && lambda4 >= 0,
          "The weights must be positive, and lambda3 and lambda4 not negative.");
  diagonal_ = weights_ + lambda3 * graph.degrees();
  if (lambda4 > 0) {
    factor_ =
        std::sqrt(lambda4) * target_graph_factor(Y, target_graph, totals ? totals->rows : size());
    const Vector sum =
        totals ? Vector(std::sqrt(lambda4) * totals->factor_sum) : Vector(factor_.colwise().sum());
    require(sum.size() == factor_.cols(), "The totals are for other targets.");
    diagonal_ += product(factor_, sum);
  }
  require(diagonal_.sum() < kStiffest * weights_.sum(), kTooStiff);
  if (lambda4 == 0 || totals || target_graph != TargetGraph::cosine) return;

  // While conjugate gradients meet only positive curvature, they cannot shrink the residual along a
  // negative eigenvector. So a solve from random columns either proves M definite, or throws.
  if (diagonal_.minCoeff() <= 0) throw IndefiniteLoss();
  Random random(0);  // NOLINT(bugprone-random-generator-seed): the answer must not vary by run
  static_cast<void>(solve(random_matrix(size(), 4, random), 1e-8));
}

Matrix LossOperator::apply(const MatrixView& V) const {
  if (lambda3_ > 0 && V.cols() % kChunk != 0) {
    return apply(padded(V, V.rows(), round_up(V.cols(), kChunk))).leftCols(V.cols());
  }
  Matrix result(V.rows(), V.cols());
  const double flops = streamed(volume(8, V.cols(), size() + std::ssize(graph_.indices)));
  parallel_ranges(
      size(), kRowsAStep, flops,
      [&](Index first, Index count) {
        if (lambda3_ == 0) {
          result.middleRows(first, count) =
              diagonal_.segment(first, count).asDiagonal() * V.middleRows(first, count);
          return;
        }
        for (Index row = first; row < first + count; ++row) {
          const double d = diagonal_[row];
          Index col = 0;
          for (; col + 2 * kChunk <= V.cols(); col += 2 * kChunk) {
            sparse_row<2 * kChunk>(graph_, lambda3_, d, V, row, col, result);
          }
          if (col < V.cols()) sparse_row<kChunk>(graph_, lambda3_, d, V, row, col, result);
        }
      },
      Schedule::blocked);
  add_product(result, factor_, -inner(factor_, V));
  return result;
}

Matrix LossOperator::solve(const MatrixView& B, double tolerance) const {
  const Vector reciprocals = diagonal_.cwiseInverse();
  if (is_diagonal() || B.size() == 0) return reciprocals.asDiagonal() * B;

  // Each column has its own conjugate gradients, preconditioned by the diagonal.
  const Index cols = round_up(B.cols(), kChunk);
  Matrix X = Matrix::Zero(size(), cols);
  Matrix residual = padded(B, size(), cols);
  Matrix direction = reciprocals.asDiagonal() * residual;
  Eigen::ArrayXd energy = column_dots(residual, direction);
  const Eigen::ArrayXd enough = tolerance * tolerance * energy;
  for (Index step = 0; (energy > enough).any(); ++step) {
    require(step < kLeastSteps + kStepsARow * size(), kTooStiff);
    const Matrix image = apply(direction);
    const Eigen::ArrayXd curvature = column_dots(direction, image);
    if ((energy > enough && !(curvature > 0)).any()) throw IndefiniteLoss();
    const Eigen::ArrayXd length = (energy > enough).select(energy / curvature, 0.0);
    const Eigen::ArrayXd previous = std::exchange(energy, Eigen::ArrayXd::Zero(cols));
    for_chunks(X, [&](Index row, Index col) {
      const Chunk along = length.segment<kChunk>(col);
      chunk(X, row, col) += along * chunk(direction, row, col);
      chunk(residual, row, col) -= along * chunk(image, row, col);
      energy.segment<kChunk>(col) += reciprocals[row] * chunk(residual, row, col).square();
    });
    const Eigen::ArrayXd momentum = (energy > enough).select(energy / previous, 0.0);
    for_chunks(X, [&](Index row, Index col) {
      chunk(direction, row, col) = reciprocals[row] * chunk(residual, row, col) +
                                   momentum.segment<kChunk>(col) * chunk(direction, row, col);
    });
    poll();
  }
  return X.leftCols(B.cols());
}

}  // namespace mtritc
