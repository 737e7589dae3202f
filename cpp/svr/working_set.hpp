#pragma once

#include "svr/dual.hpp"

namespace mtritc::svr {

/// The rows to optimise next, in order, and at most `capacity` of them: the pair that violates
/// most, every free row if there is room, and rows that want to rise and to fall.
/// The others sit at a bound or at 0, and cost nothing until they are chosen.
Indices working_set(const Dual& dual, const Optimality& state, Index capacity);

}  // namespace mtritc::svr
