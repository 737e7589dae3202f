// The two ways to learn hyperparameters. Each takes one thread if it runs beside others.
#pragma once

#include <variant>

#include "gp/objective.hpp"

namespace mtritc::gp {

/// L-BFGS on fixed blocks. It suits a few parameters, and goes all the way to interpolation.
struct Lbfgs {
  std::vector<Block> blocks;
  Index steps = 0;
  double tolerance = 0;  ///< it stops once a few steps together gain less than this
};

/// Adam, with a new block at each step. It suits the many parameters of a feature map.
struct Adam {
  std::vector<Block> pools;  ///< taken in turn; a block has some of one pool's rows
  Index steps = 0;
  Vector rates;         ///< the largest step of each parameter
  Index near_rows = 0;  ///< the nearest to a random row, under the present map
  Index random_rows = 0;
  std::uint64_t seed = 0;
};

using Stage = std::variant<Lbfgs, Adam>;

struct Learned {
  Vector theta;
  double value = 0;  ///< the objective after the last stage, if that was L-BFGS
  Index steps = 0;   ///< the most of any stage
};

/// Goes through the stages from θ. L-BFGS carries its curvature over from one to the next, so that
/// small blocks can prepare the way for large ones.
Learned descend(const Objective& objective, Vector theta, std::span<const Stage> stages);

}  // namespace mtritc::gp
