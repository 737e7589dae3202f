#include "kernels/gram.hpp"

#include <algorithm>

#include "common/buffer.hpp"

namespace mtritc {

Gram::Rows Gram::Rows::subset(std::span<const Index> rows) const {
  Rows result;
  for (const Points& points : spaces) result.spaces.push_back(points.subset(rows));
  return result;
}

Gram::Gram(Kernel kernel, const MatrixView& centers)
    : kernel_(std::move(kernel)), origin_(central_point(centers)) {
  require(!kernel_.empty(), "A kernel needs at least one term.");
  for (const Term& term : kernel_) {
    require(!term.factors.empty(), "A kernel's term needs at least one factor.");
    for (const Factor& factor : term.factors) {
      const auto found = std::ranges::find(spaces_, factor.space);
      space_of_factor_.push_back(found - spaces_.begin());
      if (found == spaces_.end()) spaces_.push_back(factor.space);
    }
  }
  for (const Space& space : spaces_) {
    require(std::ranges::all_of(
                space.features,
                [&](Index feature) { return 0 <= feature && feature < centers.cols(); }),
            "A kernel names a feature that the data does not have.");
    require(space.scales.empty() || space.scales.size() == space.features.size(),
            "A kernel needs one scale for each of its features.");
    require(space.metric != Metric::table || (space.features.size() == 1 && space.scales.empty()),
            "A table is looked up by one unscaled feature.");
  }
  centers_ = pack(centers, &Table::cols);
}

Gram Gram::subset(std::span<const Index> centers) const {
  Gram result;
  result.kernel_ = kernel_;
  result.spaces_ = spaces_;
  result.space_of_factor_ = space_of_factor_;
  result.origin_ = origin_;
  result.centers_ = centers_.subset(centers);
  return result;
}

Gram::Rows Gram::pack(const MatrixView& X) const { return pack(X, &Table::rows); }

Gram::Rows Gram::pack(const MatrixView& X, Index Table::* table_extent) const {
  require(X.cols() == origin_.size(),
          "The rows and the centres differ in their number of features.");
  Rows rows;
  for (const Space& space : spaces_) {
    if (space.metric == Metric::table) {
      const auto index = X.col(space.features[0]).array();
      require((index >= 0 && index < static_cast<double>(space.table.*table_extent) &&
               index == index.floor())
                  .all(),
              "A row number is not that of a row of the precomputed kernel matrix.");
    }
    rows.spaces.emplace_back(space, X, origin_);
  }
  return rows;
}

bool Gram::surely_definite() const {
  const auto definite = [](const Factor& factor) {
    const bool given = factor.space.metric == Metric::table && factor.profile == Profile::identity;
    return !given && factor.profile != Profile::sigmoid && factor.coef0 >= 0;
  };
  return std::ranges::all_of(kernel_, [&](const Term& term) {
    return term.weight >= 0 && std::ranges::all_of(term.factors, definite);
  });
}

double Gram::entry_flops() const {
  std::size_t flops = 40 * space_of_factor_.size();
  for (const Space& space : spaces_) flops += 2 * space.features.size();
  return static_cast<double>(flops);
}

void Gram::tile(const Rows& rows, Index first, Index count, Index panel, double* out) const {
  const Index entries = count * kTile;
  const auto measure = [&](Index space, double* metric) {
    rows.spaces[space].metric_tile(spaces_[space], first, count, centers_.spaces[space], panel,
                                   metric);
  };
  Eigen::Map<Matrix> sum(out, count, kTile);
  if (space_of_factor_.size() == 1) {
    measure(0, out);
    apply_profile(kernel_[0].factors[0], out, out, entries);
    if (kernel_[0].weight != 1) sum *= kernel_[0].weight;
  } else {
    thread_local const Buffer<double> scratch(3 * kTile * kTile);
    double* metric = scratch.data();
    Eigen::Map<Matrix> term_values(metric + kTile * kTile, count, kTile);
    Eigen::Map<Matrix> factor_values(metric + 2 * kTile * kTile, count, kTile);
    sum.setZero();
    auto space = space_of_factor_.begin();
    Index measured = -1;  // factors in a row on one Space, such as several widths, share its metric
    for (const Term& term : kernel_) {
      for (const Factor& factor : term.factors) {
        if (std::exchange(measured, *space) != *space) measure(*space, metric);
        ++space;
        const bool leads = &factor == term.factors.data();
        apply_profile(factor, metric, leads ? term_values.data() : factor_values.data(), entries);
        if (!leads) term_values.array() *= factor_values.array();
      }
      sum += term.weight * term_values;
    }
  }
  sum.rightCols(std::max<Index>(0, (panel + 1) * kTile - size())).setZero();
}

void Gram::metric_tile(Index factor, const Rows& rows, Index first, Index count, Index panel,
                       double* out) const {
  const Index space = space_of_factor_[factor];
  rows.spaces[space].metric_tile(spaces_[space], first, count, centers_.spaces[space], panel, out);
}

void Gram::square(Index row_panel, Index panel, double* out) const {
  const Index count = std::min(kTile, size() - row_panel * kTile);
  tile(centers_, row_panel * kTile, count, panel, out);
  std::fill(out + count * kTile, out + kTile * kTile, 0.0);
}

Vector Gram::diagonal() const {
  Vector result = Vector::Zero(size());
  auto space = space_of_factor_.begin();
  for (const Term& term : kernel_) {
    Vector values = Vector::Constant(size(), term.weight);
    for (const Factor& factor : term.factors) {
      Vector metric = centers_.spaces[*space++].metric_diagonal(factor.space);
      apply_profile(factor, metric.data(), metric.data(), size());
      values.array() *= metric.array();
    }
    result += values;
  }
  return result;
}

std::vector<std::pair<Index, Index>> lower_tiles(Index panels) {
  constexpr Index kGroup = 8;
  std::vector<std::pair<Index, Index>> tiles;
  for (Index group = 0; group < panels; group += kGroup) {
    const Index end = std::min(panels, group + kGroup);
    for (Index col = 0; col < end; ++col) {
      for (Index row = std::max(group, col); row < end; ++row) tiles.emplace_back(row, col);
    }
  }
  return tiles;
}

}  // namespace mtritc
