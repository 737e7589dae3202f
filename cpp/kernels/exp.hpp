#pragma once

#include <bit>
#include <cstdint>

namespace mtritc {

/// exp(−u) for u ≥ 0, to about two units in the last place, and 0 where it would be subnormal.
/// It has no branch, call or division, so a loop over it vectorises.
inline double exp_negative(double u) {
  // −u = n log 2 + r with |r| ≤ ½ log 2. Adding kRound leaves n + 1023 in the lowest bits.
  constexpr double kRound = 0x1.8p52 + 1023;
  const double shifted = kRound - u * 1.4426950408889634;
  const double n = shifted - kRound;
  const double r = (-u - n * 6.93147180369123816490e-1) - n * 1.90821492927058770002e-10;

  // The Taylor series, by Estrin's scheme for a short chain of dependent steps.
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
  const double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
  const double high = (1. / 40320 + r * (1. / 362880)) +
                      r2 * (1. / 3628800 + r * (1. / 39916800) + r2 * (1. / 479001600));
  const double power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52U);
  const double value = (low + r4 * (middle + r4 * high)) * power;
  return u < 708 ? value : 0.0;
}

}  // namespace mtritc
