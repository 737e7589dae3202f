#include "svr/mixture.hpp"

#include "common/buffer.hpp"

namespace mtritc::svr {

double Mixture::entry_flops() const {
  double flops = 0;
  for (const Part& part : parts) flops += part.gram.entry_flops();
  return flops;
}

Vector Mixture::diagonal() const {
  Vector sum = Vector::Zero(size());
  for (const Part& part : parts) sum += part.weight * part.gram.diagonal();
  return sum;
}

Mixture Mixture::subset(std::span<const Index> centers) const {
  Mixture result;
  for (const Part& part : parts) result.parts.push_back({part.weight, part.gram.subset(centers)});
  return result;
}

void Mixture::tile(const Mixture& rows, Index first, Index count, Index panel, double* out) const {
  thread_local const Buffer<double> scratch(kTile * kTile);
  Eigen::Map<Vector> sum(out, count * kTile);
  for (std::size_t m = 0; m < parts.size(); ++m) {
    const auto& [weight, gram] = parts[m];
    gram.tile(rows.parts[m].gram.centers(), first, count, panel, m == 0 ? out : scratch.data());
    if (m > 0) {
      sum += weight * Eigen::Map<Vector>(scratch.data(), sum.size());
    } else if (weight != 1) {
      sum *= weight;
    }
  }
}

}  // namespace mtritc::svr
