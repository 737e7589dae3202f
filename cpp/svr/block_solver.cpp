#include "svr/block_solver.hpp"

#include <algorithm>
#include <tuple>

#include "linalg/products.hpp"
#include "linalg/small.hpp"
#include "svr/pair_steps.hpp"

namespace mtritc::svr {
namespace {

// In pair steps for each row: how many may pass before float32's drift is taken out of the
// residual, and the most that a Newton step may cost if the finer tolerance is to be cheap.
constexpr Index kRefreshEvery = 50;
constexpr Index kCheapNewton = 20;

constexpr std::size_t kMostNewtonRows = 1500;  // the step needs a few such squares, and never polls

/// Brings the residual up to date, but for a constant, after β has moved from `before`.
void refresh(const HalfDistances& E, Dual& dual, const Vector& before) {
  Indices moved;
  for (Index i = 0; i < dual.size(); ++i) {
    if (dual.beta[i] != before[i]) moved.push_back(i);
  }
  const Matrix change = (dual.beta(moved) - before(moved)).transpose();
  E.add_product(moved, change, Eigen::Map<Matrix>(dual.residual.data(), 1, dual.size()));
}

/// The matrix P that turns the slopes of `rows` into the Newton step that keeps Σ β.
std::optional<Matrix> newton_matrix(const HalfDistances& E, const Indices& rows) {
  const auto R = cholesky(E.curvature(rows));
  if (!R) return std::nullopt;
  Matrix steps = Matrix::Identity(R->rows(), R->rows() + 1);  // the rows are eᵢ − eₐ
  steps.rightCols(1).setConstant(-1);
  const Matrix whitened = solve_upper_transposed(*R, std::move(steps));
  return inner(whitened, whitened);
}

/// Maximises over the free rows. A row that meets a bound or the kink on the way stays there.
void newton_step(const HalfDistances& E, Dual& dual, const Indices& rows) {
  auto P = newton_matrix(E, rows);
  if (!P) return;
  const Index count = std::ssize(rows);
  Vector slope(count);
  for (Index k = 0; k < count; ++k) slope[k] = dual.rise(rows[k]) - dual.rise(rows[0]);
  Vector direction = *P * slope;
  Vector moving = Vector::Ones(count);

  for (Index left = count; left > 1; --left) {
    direction -=
        direction.sum() / static_cast<double>(left) * moving;  // rounding must not move Σ β
    const auto end = [&](Index k) {
      return direction[k] > 0 ? dual.ceiling(rows[k]) : dual.floor(rows[k]);
    };
    double length = 1;
    Index blocked = -1;
    for (Index k = 0; k < count; ++k) {
      if (direction[k] == 0) continue;
      const double room = dual.is_free(rows[k]) ? (end(k) - dual.beta[rows[k]]) / direction[k] : 0;
      if (room < length) std::tie(length, blocked) = std::pair(room, k);
    }
    for (Index k = 0; k < count; ++k) {
      const Index i = rows[k];
      const double moved =
          k == blocked && length > 0 ? end(k) : dual.beta[i] + length * direction[k];
      dual.beta[i] = std::clamp(moved, dual.floor(i), dual.ceiling(i));
    }
    if (blocked < 0 || !((*P)(blocked, blocked) > 0)) return;

    // Holding one more row still is a rank-one change to P, and to what is left of the step.
    const Vector column = P->row(blocked);
    direction = (1 - length) * (direction - direction[blocked] / column[blocked] * column);
    P->noalias() -= column / column[blocked] * column.transpose();
    moving[blocked] = 0;
    direction.array() *= moving.array();
  }
}

/// How many pair steps take as long as a Newton step, with the residual's updates around it.
Index newton_cost(const Dual& dual) {
  const Index free = std::ssize(dual.free_rows());
  return 2 * dual.size() + free * free * free / (2 * (dual.size() + kStepOverhead));
}

}  // namespace

Index solve_block(const HalfDistances& E, Dual& dual, double tol, double finer_tol, Index limit) {
  Index steps = 0;
  for (Index last_newton = 0;;) {
    Vector before = dual.beta;
    const Index allowed =
        std::min(limit - steps, std::min(newton_cost(dual), kRefreshEvery * dual.size()));
    const Index taken = pair_steps(E, dual, tol, allowed);
    steps += taken;
    if (steps >= limit) return steps;
    if (taken < allowed) {
      if (tol <= finer_tol || newton_cost(dual) > kCheapNewton * dual.size()) return steps;
      tol = finer_tol;
    }
    refresh(E, dual, before);

    const Indices free = dual.free_rows();
    if (free.size() < 2 || free.size() > kMostNewtonRows) continue;
    if (2 * (steps - last_newton) < newton_cost(dual)) continue;
    before = dual.beta;
    newton_step(E, dual, free);
    refresh(E, dual, before);
    last_newton = steps;
  }
}

}  // namespace mtritc::svr
