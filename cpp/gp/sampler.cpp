#include "gp/sampler.hpp"

#include <algorithm>
#include <numeric>

#include "common/parallel.hpp"

namespace mtritc::gp {

BlockSampler::BlockSampler(const Block& pool, Index near_rows, Index random_rows,
                           std::uint64_t seed)
    : pool_(pool),
      rows_(std::min(near_rows + random_rows, std::ssize(pool.rows))),
      near_rows_(rows_ < std::ssize(pool.rows) ? near_rows : 0),
      random_(seed),
      order_(pool.rows.size()) {
  require(near_rows >= 0 && random_rows >= 0 && rows_ > 0, "A block needs rows.");
  std::iota(order_.begin(), order_.end(), 0);
}

void BlockSampler::move_neighbors_first() {
  const Index count = std::ssize(order_);
  const auto center = static_cast<Index>(random_() % order_.size());
  Eigen::ArrayXd distances = Eigen::ArrayXd::Zero(count);
  for (Index k = 0; k < by_feature_.rows(); ++k) {
    distances += (by_feature_.row(k).array() - by_feature_(k, center)).square().transpose();
  }
  // A sample of the distances gives a bound that few rows are within. Only those are put in order,
  // in single precision, so that rounding seldom decides between two rows.
  constexpr Index kStride = 16;
  std::vector<double> sample;
  for (Index i = 0; i < count; i += kStride) sample.push_back(distances[i]);
  const auto bound = sample.begin() + std::min(std::ssize(sample) - 1, 3 * near_rows_ / kStride);
  std::ranges::nth_element(sample, bound);
  const bool enough = (distances <= *bound).count() >= near_rows_;
  std::vector<std::pair<float, Index>> nearest;
  for (Index i = 0; i < count; ++i) {
    // Ties go to the rows that follow the centre, so that no row is favoured.
    if (!enough || distances[i] <= *bound)
      nearest.emplace_back(distances[i], (i + count - center) % count);
  }
  std::ranges::nth_element(nearest, nearest.begin() + near_rows_ - 1);
  Indices chosen(near_rows_);
  for (Index i = 0; i < near_rows_; ++i) chosen[i] = (nearest[i].second + center) % count;
  std::ranges::sort(chosen);
  std::iota(order_.begin(), order_.end(), 0);
  for (Index i = 0; i < near_rows_; ++i) std::swap(order_[i], order_[chosen[i]]);
}

Block BlockSampler::draw() {
  if (takes_neighbors()) move_neighbors_first();
  Block block{{}, pool_.targets, pool_.power * volume(order_.size()) / volume(rows_)};
  for (Index i = 0; i < rows_; ++i) {
    if (i >= near_rows_) {
      std::swap(order_[i], order_[i + static_cast<Index>(random_() % (order_.size() - i))]);
    }
    block.rows.push_back(pool_.rows[order_[i]]);
  }
  return block;
}

}  // namespace mtritc::gp
