#include "kernels/kernel.hpp"

#include <cmath>
#include <numeric>

#include "kernels/exp.hpp"

namespace mtritc {
namespace {

// Matérn-1/2 has a corner at zero. Within this distance of it, its slope is taken as zero.
constexpr double kCorner = 1e-7;

template <class Formula>
void map_values(const double* in, double* out, Index count, Formula formula) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = formula(in[i]);
}

/// (1 + linear · r + quadratic · r²) exp(−r), where r = √(scale · metric). If there is a `slope`,
/// it gets `slope_formula(r, exp(−r))`.
template <class Formula>
void matern(double scale, double linear, double quadratic, const double* metric, double* out,
            Index count, double* slope, Formula slope_formula) {
  const auto root = [=](double t) { return std::sqrt(scale * t < 1e6 ? scale * t : 1e6); };
  const auto polynomial = [=](double r) { return 1 + r * (linear + quadratic * r); };
  if (slope == nullptr) {
    map_values(metric, out, count, root);  // apart, so that neither loop waits on a long chain
    map_values(out, out, count, [=](double r) { return polynomial(r) * exp_negative(r); });
    return;
  }
  map_values(metric, slope, count, root);
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double r = slope[i];
    const double decay = exp_negative(r);
    out[i] = polynomial(r) * decay;
    slope[i] = slope_formula(r, decay);
  }
}

/// (gamma · metric + coef0)^degree, by repeated squaring.
void polynomial(const Factor& factor, int degree, const double* metric, double* out, Index count) {
  if (degree < 2) {
    const double slope = degree * factor.gamma;
    const double offset = degree == 0 ? 1 : factor.coef0;
    map_values(metric, out, count, [=](double t) { return slope * t + offset; });
    return;
  }
  using Chunk = Eigen::Array<double, Eigen::Dynamic, 1, 0, 256>;
  for (Index first = 0; first < count; first += 256) {
    const Index size = std::min<Index>(256, count - first);
    Chunk base = factor.gamma * Eigen::Map<const Chunk>(metric + first, size) + factor.coef0;
    Eigen::Map<Chunk> power(out + first, size);
    power.setOnes();
    for (int left = degree; left > 0; left /= 2) {
      if (left % 2 == 1) power *= base;
      if (left > 1) base *= base;
    }
  }
}

}  // namespace

Kernel simple_kernel(Index features, double gamma, Profile profile, Metric metric) {
  Factor factor{{metric, Indices(features), {}, {}}, profile, gamma};
  std::iota(factor.space.features.begin(), factor.space.features.end(), 0);
  return {{1, {factor}}};
}

void apply_profile(const Factor& factor, const double* metric, double* out, Index count,
                   double* slope) {
  const double gamma = factor.gamma;
  const double coef0 = factor.coef0;
  const auto slope_from = [&](const double* values, auto formula) {
    if (slope != nullptr) map_values(values, slope, count, formula);
  };
  switch (factor.profile) {
    case Profile::identity:
      if (gamma != 1 || metric != out) {
        map_values(metric, out, count, [=](double t) { return gamma * t; });
      }
      slope_from(out, [=](double) { return gamma; });
      break;
    case Profile::polynomial:
      if (slope != nullptr) polynomial(factor, factor.degree - 1, metric, slope, count);
      slope_from(slope,
                 [steepness = gamma * factor.degree](double lower) { return steepness * lower; });
      polynomial(factor, factor.degree, metric, out, count);
      break;
    case Profile::sigmoid:
      map_values(metric, out, count, [=](double t) {
        const double decay = exp_negative(2 * std::abs(gamma * t + coef0));
        return std::copysign((1 - decay) / (1 + decay), gamma * t + coef0);
      });
      slope_from(out, [=](double k) { return gamma * (1 - k * k); });
      break;
    case Profile::exponential:
      map_values(metric, out, count, [=](double t) { return exp_negative(gamma * t); });
      slope_from(out, [=](double k) { return -gamma * k; });
      break;
    case Profile::matern12:
      matern(2 * gamma, 0, 0, metric, out, count, slope, [=](double r, double decay) {
        return (r > kCorner ? -gamma * decay : 0.0) / (r > kCorner ? r : 1.0);
      });
      break;
    case Profile::matern32:
      matern(6 * gamma, 1, 0, metric, out, count, slope,
             [=](double, double decay) { return -3 * gamma * decay; });
      break;
    case Profile::matern52:
      matern(10 * gamma, 1, 1. / 3, metric, out, count, slope,
             [=](double r, double decay) { return -5. / 3 * gamma * (1 + r) * decay; });
      break;
  }
}

}  // namespace mtritc
