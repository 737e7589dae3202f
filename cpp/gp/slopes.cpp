#include "gp/slopes.hpp"

#include <algorithm>
#include <cmath>

namespace mtritc::gp {
namespace {

// Matérn-1/2 has a corner at zero. Within this distance of it, its slope is taken as zero.
constexpr double kCorner = 1e-7;

// The entries go through all their steps in runs this long, which stay in the first-level cache.
constexpr Index kRun = 4 * kTile;

/// out[i] = ∂profile/∂metric, given the profile's values.
void profile_slope(const Factor& factor, const double* metric, const double* value, double* out,
                   Index count) {
  const double gamma = factor.gamma;
  const auto each = [&](auto formula) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = formula(metric[i], value[i]);
  };
  switch (factor.profile) {
    case Profile::identity: each([=](double, double) { return gamma; }); break;
    case Profile::polynomial: {
      const Factor lower{{}, Profile::polynomial, gamma, factor.coef0, factor.degree - 1};
      apply_profile(lower, metric, out, count);
      Eigen::Map<Vector>(out, count) *= gamma * factor.degree;
      break;
    }
    case Profile::sigmoid: each([=](double, double k) { return gamma * (1 - k * k); }); break;
    case Profile::exponential: each([=](double, double k) { return -gamma * k; }); break;
    case Profile::matern12:
      each([=](double t, double k) {
        const double r = std::sqrt(2 * gamma * t);
        return (r > kCorner ? -gamma * k : 0.0) / (r > kCorner ? r : 1.0);
      });
      break;
    case Profile::matern32:
      each([=](double t, double k) { return -3 * gamma * k / (1 + std::sqrt(6 * gamma * t)); });
      break;
    case Profile::matern52:
      each([=](double t, double k) {
        const double r = std::sqrt(10 * gamma * t);
        return -5 * gamma * k * (1 + r) / (3 + r * (3 + r));
      });
      break;
  }
}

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
    for (Index t = 0; t < std::ssize(gram.kernel()); ++t) {
      const Term& term = gram.kernel()[t];
      const Index end = begin + std::ssize(term.factors);
      for (Index f = begin; f < end; ++f) {
        apply_profile(term.factors[f - begin], metric(f).data(), value(f).data(), size);
      }
      for (Index f = begin; f < end; ++f) {
        const Factor& factor = term.factors[f - begin];
        Run slope(buffer(f, kSlope), size);
        profile_slope(factor, metric(f).data(), value(f).data(), slope.data(), size);
        slope *= term.weight * weights;
        for (Index other = begin; other < end; ++other) {
          if (other != f) slope *= value(other);
        }
        // A profile depends on gamma · metric + coef0.
        sums.gammas[f] += (slope * metric(f)).sum();
        if (factor.coef0 != 0) sums.coef0s[f] += slope.sum() * factor.coef0 / factor.gamma;
        Run total(by_metric(ties[f]) + start, size);
        ties[f] == f ? total = slope : total += slope;
      }
      for (Index f = begin + 1; f < end; ++f) value(begin) *= value(f);
      sums.weights[t] += term.weight * (value(begin) * weights).sum();
      begin = end;
    }
  }
}

}  // namespace mtritc::gp
