#include "operators/preconditioner.hpp"

#include <numeric>

#include "linalg/products.hpp"

namespace mtritc {
namespace {

static_assert(BlockCholesky::kSide == kTile);

// Factoring in float32 adds a matrix whose norm is about this times √N times the diagonal of what
// is left to factor. The ridge must be above that.
constexpr double kFactorRounding = 5e-7;

// The low-rank form adds the ridges itself, so on a pivot they are only an error. It keeps this
// share of the remainder's excess, and no less than this share of them, to stay clear of rounding.
constexpr double kJitterShare = 0.002;
constexpr double kLeastJitter = 0.003;

// A whole factor lends its pivots once some ridge is this multiple of its own, and then to none
// below this one.
constexpr double kWorthLending = 30;
constexpr double kLeastLent = 4;
constexpr double kMostLent = 0.25;  // of the rows

// More neighbours than this save fewer steps than they cost.
constexpr std::size_t kMostNeighbors = 12;

}  // namespace

Preconditioner::Preconditioner(const Gram& gram, const Vector& diagonal, const Vector& ridges)
    : gram_(gram),
      ridges_(ridges),
      scales_((diagonal + ridges).cwiseSqrt().cwiseInverse()),
      floors_(ridges.cwiseQuotient(diagonal + ridges)),
      order_(gram.size()),
      factor_(gram.size()),
      random_(0) {  // NOLINT(bugprone-random-generator-seed): the answer must not vary by run
  std::iota(order_.begin(), order_.end(), 0);
}

Vector Preconditioner::remainders() const {
  return ((1 - factor_.explained().array()) / floors_(others()).array()).max(1.0);
}

double Preconditioner::remainder() const { return others().empty() ? 1 : remainders().mean(); }

Precision Preconditioner::precision() const {
  const double rounding = kFactorRounding * std::sqrt(static_cast<double>(gram_.size()));
  return remainder() * rounding < 1 && !failed_ ? Precision::float32 : Precision::float64;
}

/// Randomly pivoted Cholesky: a row's chance is in proportion to its remainder. The rows that come
/// first in a race of exponential clocks at those rates are such a draw, without replacement.
void Preconditioner::draw_pivots(Index count, double jitter) {
  const Vector rates = remainders().array() - 1 + jitter;
  const Vector uniform = (1 - random_matrix(rates.size(), 1, random_).array()) / 2;
  const Vector times = -uniform.array().log() / rates.array();
  Indices places(rates.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::nth_element(places, places.begin() + count, {}, [&](Index i) { return times[i]; });
  std::vector<bool> drawn(places.size());
  for (const Index place : std::span(places).first(count)) drawn[place] = true;

  std::vector<std::pair<Index, Index>> pairs;
  for (Index front = 0, back = count; front < count; ++front) {
    if (drawn[front]) continue;
    while (!drawn[back]) ++back;
    pairs.emplace_back(rank() + front, rank() + back++);
  }
  for (const auto& [a, b] : pairs) std::swap(order_[a], order_[b]);
  factor_.exchange(pairs);
}

/// The new pivots have `jitter` times their ridges.
bool Preconditioner::extend(Index rank, Precision precision, double jitter) {
  const Gram ordered = gram_.subset(order_);
  Vector scales = Vector::Zero(ordered.panels() * kTile);
  scales.head(ordered.size()) = scales_(order_);
  const auto scaled_tile = [&](Index row, Index col, double* out) {
    ordered.square(row, col, out);
    const double* right = scales.data() + col * kTile;
    for (Index i = 0; i < kTile; ++i) {
      const double left = scales[row * kTile + i];
#pragma omp simd
      for (Index j = 0; j < kTile; ++j) out[i * kTile + j] *= left * right[j];
      if (row == col && left > 0) {
        out[i * kTile + i] = 1 - (1 - jitter) * floors_[order_[row * kTile + i]];
      }
    }
  };
  return factor_.extend(scaled_tile, rank, precision);
}

bool Preconditioner::grow(Index rank, Form form) {
  form_.reset();
  woodbury_.reset();
  const Precision needed = precision();
  const Index rank_before = factor_.rank();
  const double remainder_before = remainder();
  bytes_ += BlockCholesky::bytes(gram_.size(), rank_before, rank, needed);
  const double jitter = form == Form::triangular
                            ? 1
                            : std::clamp(kJitterShare * (remainder_before - 1), kLeastJitter, 1.0);
  if (rank < gram_.size()) draw_pivots(rank - rank_before, jitter);

  if (extend(rank, needed, jitter)) {
    if (volume(rank) <= kMostLent * volume(gram_.size())) lendable_ = {rank, remainder() - 1};
    const double fall = (remainder_before - 1) / (remainder() - 1);
    const bool measured = rank_before > 0 && std::isfinite(fall) && fall > 1;
    decay_ = measured ? std::log(fall) / std::log(volume(rank) / volume(rank_before)) : 0;
    return true;
  }
  factor_ = BlockCholesky(gram_.size());
  lendable_ = {};
  bytes_ = 0;
  failed_ = true;
  return false;
}

/// Each of the other rows with those of its neighbours that come before it, all by their places.
Neighborhoods Preconditioner::neighborhoods(const Graph& graph) const {
  Indices places(order_.size(), -1);
  for (Index place = 0; const Index row : others()) places[row] = place++;
  Neighborhoods near;
  Indices members;
  for (const Index row : others()) {
    members.clear();
    for (Index e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) {
      const Index other = graph.indices[e];
      if (other < row && places[other] >= 0) members.push_back(places[other]);
    }
    members.resize(std::min(members.size(), kMostNeighbors));
    members.push_back(places[row]);
    near.add(members);
  }
  return near;
}

void Preconditioner::finish(Form form, const KernelOperator& K, const Graph& graph) {
  form_ = form;
  woodbury_.reset();
  if (form == Form::low_rank) {
    woodbury_.emplace(factor_, rank(), floors_(order_));
    return;
  }
  const Neighborhoods near = neighborhoods(graph);
  const std::span<const Index> rows = others();
  Vector triangles(near.entries());
  const auto read = [&](Index first, Index count) {
    double* entry = &triangles[near.start(first)];
    for (Index i = first; i < first + count; ++i) {
      for (Index before = 0; const Index place : near.rows(i)) {
        const Index row = rows[place];
        for (const Index other : near.rows(i).first(before++)) {
          *entry++ = scales_[row] * K.entry(row, rows[other]) * scales_[rows[other]];
        }
        *entry++ = 1;
      }
    }
  };
  parallel_ranges(near.size(), kRowsAStep, volume(200, near.entries()), read);
  factor_.subtract_from(near, triangles);
  rest_ = SparseInverse(near, triangles, floors_(rows));
}

/// The multiple from which a column goes to the low-rank form. A whole factor is off by the
/// multiple itself, and that form by its spectrum's range over the multiple.
double Preconditioner::least_lent(const Vector& multiples) const {
  if (form() == Form::low_rank) return 0;
  const bool wanted = woodbury_ || multiples.maxCoeff() > kWorthLending;
  if (!wanted || !others().empty() || lendable_.rank == 0) return HUGE_VAL;
  return kLeastLent + std::sqrt(lendable_.excess * volume(gram_.size()) / volume(lendable_.rank));
}

Matrix Preconditioner::directions(const MatrixView& R, const Vector& multiples) {
  const double least = least_lent(multiples);
  Indices triangular;
  Indices low_rank;
  for (Index j = 0; j < R.cols(); ++j) (multiples[j] > least ? low_rank : triangular).push_back(j);

  const Matrix right = unit_columns(scales_(order_).asDiagonal() * R(order_, Eigen::all));
  Matrix solved(R.rows(), R.cols());
  if (!triangular.empty()) {
    solved(Eigen::all, triangular) = factor_.solve(right(Eigen::all, triangular), rest_);
  }
  if (!low_rank.empty()) {
    if (!woodbury_) woodbury_.emplace(factor_, lendable_.rank, floors_(order_));
    // What the pivots leave counts as more ridge.
    const double excess = lends() ? lendable_.excess : remainder() - 1;
    const Vector shifts = multiples(low_rank).array() + excess;
    solved(Eigen::all, low_rank) = woodbury_->solve(right(Eigen::all, low_rank), shifts);
  }
  Matrix result(R.rows(), R.cols());
  for (Index i = 0; i < R.rows(); ++i) result.row(order_[i]) = scales_[order_[i]] * solved.row(i);
  return result;
}

}  // namespace mtritc
