#pragma once

#include <optional>

#include "common/random.hpp"
#include "graphs/graph.hpp"
#include "linalg/woodbury.hpp"
#include "operators/kernel_operator.hpp"

namespace mtritc {

/// How a Cholesky factor that stops early is made into an inverse.
enum class Form : std::uint8_t {
  /// With a sparse inverse of the Schur complement that it leaves, as in Zhao, Xu, Huang, Chow and
  /// Xi's adaptive factorized Nyström preconditioner. At K's size it is exact but for rounding.
  triangular,
  /// As all of K, by Woodbury's identity. That costs twice as much, and serves every ridge.
  /// It is far the better once the pivots leave less than the ridge.
  low_rank,
};

/// R ↦ (K + diag(ridges))⁻¹ R, nearly, from a Cholesky factor on random pivots.
class Preconditioner {
 public:
  /// Borrows `gram`, whose diagonal this is. It has no rank yet.
  Preconditioner(const Gram& gram, const Vector& diagonal, const Vector& ridges);

  Preconditioner(const Preconditioner&) = delete;  // `woodbury_` borrows `factor_`
  Preconditioner& operator=(const Preconditioner&) = delete;

  /// Takes pivots up to `rank`, which is whole tiles or K's size. They are all drawn from the
  /// present remainder, in the present precision. Returns false if the matrix is not positive
  /// definite in that, and then starts again from no rank, in float64.
  bool grow(Index rank, Form form);

  /// Readies it for use, once it has grown. K is stored whole, and `graph` joins near rows.
  void finish(Form form, const KernelOperator& K, const Graph& graph);

  /// The columns of the result are right up to a positive factor each. Column j is for
  /// multiples[j] times the ridges. Only the low-rank form heeds that, but a whole factor lends its
  /// first pivots to that form for the far stronger ones.
  [[nodiscard]] Matrix directions(const MatrixView& R, const Vector& multiples);

  /// It has been finished in this form since it last grew.
  [[nodiscard]] bool ready(Form form) const { return form_ == form; }
  [[nodiscard]] Form form() const { return form_.value_or(Form::triangular); }

  /// It is whole, and has lent its first pivots.
  [[nodiscard]] bool lends() const { return woodbury_ && form() == Form::triangular; }

  [[nodiscard]] Index rank() const { return factor_.rank(); }
  [[nodiscard]] const Vector& ridges() const { return ridges_; }
  [[nodiscard]] double bytes() const { return bytes_; }

  /// The Schur complement's diagonal over the ridges, on average. It falls towards 1 with the rank.
  [[nodiscard]] double remainder() const;

  /// The power of the rank by which the remainder's excess over 1 fell, when it last grew.
  [[nodiscard]] double decay() const { return decay_; }

  /// What the next pivots need. Rounding is in proportion to the remainder, so the first ones can
  /// need float64 where the rest do not.
  [[nodiscard]] Precision precision() const;

 private:
  /// The first pivots, which were drawn. A whole factor takes the last as they come.
  struct Prefix {
    Index rank = 0;
    double excess = 0;  // of the remainder over 1
  };

  /// The rows that are not pivots.
  [[nodiscard]] std::span<const Index> others() const { return std::span(order_).subspan(rank()); }

  /// Each one's own remainder.
  [[nodiscard]] Vector remainders() const;
  void draw_pivots(Index count, double jitter);
  bool extend(Index rank, Precision precision, double jitter);
  [[nodiscard]] double least_lent(const Vector& multiples) const;
  [[nodiscard]] Neighborhoods neighborhoods(const Graph& graph) const;

  const Gram& gram_;
  Vector ridges_;
  Vector scales_;  // these bring the matrix to a unit diagonal
  Vector floors_;  // the ridges, so scaled
  Indices order_;  // the rows, with the pivots first
  BlockCholesky factor_;
  SparseInverse rest_;
  std::optional<Woodbury> woodbury_;
  std::optional<Form> form_;  // none since it last grew
  Random random_;
  Prefix lendable_;
  double bytes_ = 0;
  double decay_ = 0;
  bool failed_ = false;
};

}  // namespace mtritc
