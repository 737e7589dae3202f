#include "gp/slopes.hpp"

#include <algorithm>

namespace mtritc::gp {
namespace {

// The entries go through all their steps in runs this long, which stay in the first-level cache.
constexpr Index kRun = 4 * kTile;

}  // namespace

std::vector<const Factor*> factors_of(const Kernel& kernel) {
  std::vector<const Factor*> factors;
  for (const Term& term : kernel) {
    for (const Factor& factor : term.factors) factors.push_back(&factor);
  }
  return factors;
}

void TileSlopes::compute(const Gram& gram, const Ties& ties, const Gram::Rows& rows, Index first,
                         Index count, Index panel, const double* W, ProfileGradient& sums) {
  const Index factors = std::ssize(ties);
  scratch_.reserve(factors * kRoles * kTileSize);
  for (Index f = 0; f < factors; ++f) {
    if (ties[f] != f) continue;
    gram.metric_tile(f, rows, first, count, panel, buffer(f, kMetric));
    std::fill(by_metric(f) + count * kTile, by_metric(f) + round_up(count, 4) * kTile, 0.0);
  }

  using Run = Eigen::Map<Eigen::ArrayXd>;
  for (Index start = 0; start < count * kTile; start += kRun) {
    const Index size = std::min(kRun, count * kTile - start);
    const auto metric = [&](Index f) { return Run(buffer(ties[f], kMetric) + start, size); };
    const auto value = [&](Index f) { return Run(buffer(f, kValue), size); };
    const Eigen::Map<const Eigen::ArrayXd> weights(W + start, size);
    Index begin = 0;
    for (Index number = 0; number < std::ssize(gram.kernel()); ++number) {
      const Term& term = gram.kernel()[number];
      const Index end = begin + std::ssize(term.factors);
      for (Index f = begin; f < end; ++f) {
        apply_profile(term.factors[f - begin], metric(f).data(), value(f).data(), size,
                      buffer(f, kSlope));
      }
      for (Index f = begin; f < end; ++f) {
        const Factor& factor = term.factors[f - begin];
        Run slope(buffer(f, kSlope), size);
        for (Index other = begin; other < end; ++other) {
          if (other != f) slope *= value(other);
        }
        const double* t = metric(f).data();
        const double* own = slope.data();
        const double* w = weights.data();
        double* total = by_metric(ties[f]) + start;
        const double weight = term.weight;
        if (ties[f] == f) std::fill_n(total, size, 0.0);
        // A profile depends on gamma · metric + coef0.
        double by_gamma = 0;
        double by_offset = 0;
#pragma omp simd reduction(+ : by_gamma, by_offset)
        for (Index i = 0; i < size; ++i) {
          const double weighted = weight * w[i] * own[i];
          total[i] += weighted;
          by_gamma += weighted * t[i];
          by_offset += weighted;
        }
        sums.gammas[f] += by_gamma;
        if (factor.coef0 != 0) sums.coef0s[f] += by_offset * factor.coef0 / factor.gamma;
      }
      for (Index f = begin + 1; f < end; ++f) value(begin) *= value(f);
      sums.weights[number] += term.weight * (value(begin) * weights).sum();
      begin = end;
    }
  }
}

}  // namespace mtritc::gp
