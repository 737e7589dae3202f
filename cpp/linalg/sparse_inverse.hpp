#pragma once

#include <span>

#include "common/matrix.hpp"

namespace mtritc {

/// Small principal submatrices of a symmetric S, one for each of its rows.
class Neighborhoods {
 public:
  /// The next row's: some rows that come before it in some fixed order, and then itself.
  void add(std::span<const Index> rows);

  [[nodiscard]] Index size() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  [[nodiscard]] std::span<const Index> rows(Index i) const {
    return std::span(rows_).subspan(offsets_[i], offsets_[i + 1] - offsets_[i]);
  }

  /// Where its lower triangle starts among `entries` numbers. It goes a row at a time.
  [[nodiscard]] Index start(Index i) const { return starts_[i]; }

 private:
  Indices offsets_{0};
  Indices starts_{0};
  Indices rows_;
};

/// S⁻¹ ≈ Gᵀ G for a sparse triangular G: Vecchia's approximation, or the factorised sparse
/// approximate inverse. A row of G regresses that row of S on its neighbours.
class SparseInverse {
 public:
  /// `apply` takes a multiple of this many columns, whose sums stay in registers.
  static constexpr Index kColumnStep = 8;

  SparseInverse() = default;

  /// `triangles` are S on the neighbourhoods. No row's variance is taken to be below its floor.
  SparseInverse(const Neighborhoods& near, const Vector& triangles, const Vector& floors);

  /// X ← Gᵀ G X.
  void apply(MatrixSlot X) const;

 private:
  struct Sparse {
    Indices offsets;
    Indices columns;
    Vector values;
    void multiply(const MatrixView& X, MatrixSlot out) const;
    [[nodiscard]] Sparse transposed() const;
  };

  Sparse factor_;
  Sparse transposed_;
};

}  // namespace mtritc
