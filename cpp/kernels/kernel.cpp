#include "kernels/kernel.hpp"

#include <cmath>
#include <numeric>

#include "kernels/exp.hpp"

namespace mtritc {
namespace {

template <class Formula>
void map_values(const double* in, double* out, Index count, Formula formula) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = formula(in[i]);
}

/// (1 + linear · r + quadratic · r²) exp(−r), where r = √(scale · metric).
void matern(double scale, double linear, double quadratic, const double* metric, double* out,
            Index count) {
  map_values(metric, out, count, [=](double t) {
    const double r = std::sqrt(scale * t < 1e6 ? scale * t : 1e6);
    return (1 + r * (linear + quadratic * r)) * exp_negative(r);
  });
}

/// (gamma · metric + coef0)^degree, by repeated squaring.
void polynomial(const Factor& factor, const double* metric, double* out, Index count) {
  using Chunk = Eigen::Array<double, Eigen::Dynamic, 1, 0, 256>;
  for (Index first = 0; first < count; first += 256) {
    const Index size = std::min<Index>(256, count - first);
    Chunk base = factor.gamma * Eigen::Map<const Chunk>(metric + first, size) + factor.coef0;
    Eigen::Map<Chunk> power(out + first, size);
    power.setOnes();
    for (int degree = factor.degree; degree > 0; degree /= 2) {
      if (degree % 2 == 1) power *= base;
      if (degree > 1) base *= base;
    }
  }
}

}  // namespace

Kernel simple_kernel(Index features, double gamma, Profile profile, Metric metric) {
  Factor factor{{metric, Indices(features), {}, {}}, profile, gamma};
  std::iota(factor.space.features.begin(), factor.space.features.end(), 0);
  return {{1, {factor}}};
}

void apply_profile(const Factor& factor, const double* metric, double* out, Index count) {
  const double gamma = factor.gamma;
  const double coef0 = factor.coef0;
  switch (factor.profile) {
    case Profile::identity:
      if (gamma != 1 || metric != out) {
        map_values(metric, out, count, [=](double t) { return gamma * t; });
      }
      break;
    case Profile::polynomial: polynomial(factor, metric, out, count); break;
    case Profile::sigmoid:
      map_values(metric, out, count, [=](double t) {
        const double decay = exp_negative(2 * std::abs(gamma * t + coef0));
        return std::copysign((1 - decay) / (1 + decay), gamma * t + coef0);
      });
      break;
    case Profile::exponential:
      map_values(metric, out, count, [=](double t) { return exp_negative(gamma * t); });
      break;
    case Profile::matern12: matern(2 * gamma, 0, 0, metric, out, count); break;
    case Profile::matern32: matern(6 * gamma, 1, 0, metric, out, count); break;
    case Profile::matern52: matern(10 * gamma, 1, 1. / 3, metric, out, count); break;
  }
}

}  // namespace mtritc
