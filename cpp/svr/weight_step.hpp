// Newton's method for G(d), the dual's maximum on the kernel Σ dₘ Kₘ.
#pragma once

#include "svr/dual.hpp"
#include "svr/kernel_source.hpp"

namespace mtritc::svr {

/// The Hessian of G over `kernels`, where products[m] holds Kₘβ, one row for each target.
///
/// Only the free rows F of β answer to a change in d, so a target adds Aᵀ P A, where column m of A
/// is (Kₘβ)_F, and P inverts K_FF on Σ β = 0. Large problems get an estimate: from some of the
/// targets, starting at `turn`, and from as many free rows as can be factored in `bytes`.
Matrix weight_hessian(const KernelSource& K, std::span<const Dual> duals,
                      const std::vector<Matrix>& products, const Indices& kernels, Index turn,
                      double bytes);

/// The point x of the simplex that minimises gradientᵀ(x − d) + ½ (x − d)ᵀ H (x − d).
Vector minimize_on_simplex(const Matrix& H, const Vector& gradient, const Vector& d);

}  // namespace mtritc::svr
