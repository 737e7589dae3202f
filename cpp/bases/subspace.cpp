#include "bases/subspace.hpp"

#include <utility>

#include "common/parallel.hpp"
#include "linalg/small.hpp"

namespace mtritc {

RidgeSystems joined(const std::vector<RidgeSystems>& parts) {
  Index count = 0;
  for (const RidgeSystems& part : parts) count += part.size();
  RidgeSystems all{Matrix(parts.front().directions.rows(), count), Vector(count)};
  for (Index first = 0; const RidgeSystems& part : parts) {
    all.directions.middleCols(first, part.size()) = part.directions;
    all.ridges.segment(first, part.size()) = part.ridges;
    first += part.size();
  }
  return all;
}

void GrowingColumns::append(const MatrixView& block) {
  constexpr Index kBlocksAhead = 8;  // most runs take about as many steps
  const auto copy = [&](const MatrixView& from, double* to, Index stride) {
    parallel_ranges(
        rows_, kRowsAStep, streamed(volume(20, from.size())),
        [&](Index first, Index count) {
          for (Index row = first; row < first + count; ++row) {
            std::copy_n(from.data() + row * from.outerStride(), from.cols(), to + row * stride);
          }
        },
        Schedule::blocked);
  };
  if (cols_ + block.cols() > capacity_) {
    // An odd number of cache lines a row keeps a column from falling into a few sets of the cache.
    const Index ahead = std::max(cols_, kBlocksAhead * round_up(block.cols(), 8));
    const Index capacity = round_up(std::min(cols_ + ahead, rows_ + block.cols()), 16) + 8;
    Buffer<double> larger(rows_ * capacity);
    if (cols_ > 0) copy(view(), larger.data(), capacity);
    data_ = std::move(larger);
    capacity_ = capacity;
  }
  copy(block, data_.data() + cols_, capacity_);
  cols_ += block.cols();
}

Matrix whitening(const Matrix& gram, double floor) {
  const auto [values, vectors] = symmetric_eigen(0.5 * (gram + gram.transpose()));
  const Index rank = (values.array() > floor).count();
  return vectors.leftCols(rank) * values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

void add_border(Matrix& square, const Matrix& right, const Matrix& below) {
  square.conservativeResize(right.rows(), right.rows());
  square.rightCols(right.cols()) = right;
  square.bottomLeftCorner(below.rows(), below.cols()) = below;
}

}  // namespace mtritc
