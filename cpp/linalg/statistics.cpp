#include "linalg/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "common/parallel.hpp"

namespace mtritc {

ColumnStatistics column_statistics(const MatrixView& A, const Vector& weights) {
  require(weights.size() == A.rows(), "There must be one weight for each row.");
  using Columns = Eigen::Array<double, Eigen::Dynamic, 1, 0, 128>;
  ColumnStatistics result{Vector(A.cols()), Vector(A.cols())};
  parallel_ranges(A.cols(), 128, volume(20, A.size()), [&](Index first, Index count) {
    // Calls visit(j, value, weight) on every cell. One that is unknown has weight 0.
    const auto for_cells = [&](const auto& visit) {
      for (Index i = 0; i < A.rows(); ++i) {
        const double* row = &A.coeffRef(i, first);
        const double weight = weights[i];
#pragma omp simd
        for (Index j = 0; j < count; ++j) visit(j, row[j], std::isnan(row[j]) ? 0.0 : weight);
      }
    };
    Columns low = Columns::Constant(count, std::numeric_limits<double>::max());
    Columns high = -low;
    for_cells([low = low.data(), high = high.data()](Index j, double value, double weight) {
      low[j] = weight > 0 && value < low[j] ? value : low[j];
      high[j] = weight > 0 && value > high[j] ? value : high[j];
    });

    // The moments are taken of the column mapped into [−1, 1], where squares are safe.
    const Columns middle = low / 2 + high / 2;
    const Columns radius = high / 2 - low / 2;
    const Columns shrink = (radius > 3e-16 * middle.abs() + 1e-300).select(1 / radius, 0.0);
    Columns total = Columns::Zero(count);
    Columns mean = total;
    Columns square = total;
    const auto unit = [m = middle.data(), s = shrink.data()](Index j, double value, double weight) {
      return weight > 0 ? (value - m[j]) * s[j] : 0.0;
    };
    for_cells([&, total = total.data(), mean = mean.data()](Index j, double value, double weight) {
      total[j] += weight;
      mean[j] += weight * unit(j, value, weight);
    });
    mean /= total;
    for_cells(
        [&, mean = mean.data(), square = square.data()](Index j, double value, double weight) {
          const double centred = unit(j, value, weight) - mean[j];
          square[j] += weight * centred * centred;
        });
    result.mean.segment(first, count) = middle + radius * mean;
    result.deviation.segment(first, count) = radius * (square / total).sqrt();
  });
  return result;
}

Indices descending(const Vector& values) {
  Indices order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return values[a] > values[b]; });
  return order;
}

}  // namespace mtritc
