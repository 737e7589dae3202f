#include "svr/kernel_bank.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/parallel.hpp"

namespace mtritc::svr {

KernelBank::KernelBank(const std::vector<Gram>& kernels, const Vector& weights, bool normalize,
                       double bytes, bool reused)
    : rows_(weights.size()), sources_(kernels.size()), scales_(std::ssize(kernels)) {
  const auto fits = [&](const Gram& kernel) { return kernel.size() == rows_; };
  require(!kernels.empty() && std::ranges::all_of(kernels, fits),
          "There must be at least one kernel, and each must be on the rows of Y.");
  Indices order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](Index m) { return kernels[m].entry_flops(); });

  const Matrix shares = weights.transpose() / weights.sum();
  parallel_for(size(), loop_flops(size()), [&](Index place, int) {
    const Index m = order[place];
    const bool pays = reused || kernels[m].entry_flops() >= kCostlyEntryFlops;
    const bool store = pays && volume(place + 1, HalfDistances::bytes(rows_)) <= bytes;
    const KernelSource& K = sources_[m].emplace(kernels[m], store);
    // The variance in feature space: E k(x, x) − E k(x, z).
    const double square = shares.row(0).dot(K.diagonal());
    const double variance = square - shares.row(0).dot(K.product(shares).row(0));
    require(std::isfinite(variance), "A kernel's values overflow. Scale X, or lower its degree.");
    const double scale = normalize ? 1 / variance : 1;
    scales_[m] = variance > 1e-12 * square ? scale : 0;
  });
}

double KernelBank::loop_flops(Index count) const {
  return rows_ <= kFewRows ? volume(count, rows_, rows_, 4) : 0;
}

KernelSource KernelBank::combine(const Vector& d, bool store) const {
  Mixture all;
  Mixture computed;
  std::vector<std::pair<double, const HalfDistances*>> parts;
  for (Index m = 0; m < size(); ++m) {
    const double weight = d[m] * scales_[m];
    if (weight == 0 && !(m + 1 == size() && all.parts.empty())) continue;
    all.parts.push_back({weight, sources_[m]->kernel().parts[0].gram});
    if (const auto& stored = sources_[m]->stored()) {
      parts.emplace_back(weight, &*stored);
    } else {
      computed.parts.push_back(all.parts.back());
    }
  }
  if (!store) return {std::move(all), std::nullopt};

  const Index n = rows_;
  HalfDistances sum = computed.parts.empty() ? HalfDistances(n) : HalfDistances(computed);
  parallel_ranges(n, 32, volume(n, n, parts.size(), 4), [&](Index first, Index count) {
    Vector row(n);
    double* total = row.data();
    for (Index i = first; i < first + count; ++i) {
      row.setZero();
      if (!computed.parts.empty()) std::copy_n(sum.row(i).data(), n, total);
      for (const auto& part : parts) {
        const double weight = part.first;
        const float* values = part.second->row(i).data();
#pragma omp simd
        for (Index j = 0; j < n; ++j) total[j] += weight * values[j];
      }
      std::copy_n(total, n, sum.row(i).data());
    }
  });
  return {std::move(all), std::move(sum)};
}

void KernelBank::multiply(const Indices& kernels, const MatrixView& coef,
                          std::vector<Matrix>& products) const {
  parallel_for(std::ssize(kernels), loop_flops(std::ssize(kernels)), [&](Index k, int) {
    const Index m = kernels[k];
    products[m] = scales_[m] * sources_[m]->product(coef);
  });
}

}  // namespace mtritc::svr
