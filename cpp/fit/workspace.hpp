#pragma once

#include <memory>
#include <optional>

#include "bases/features.hpp"
#include "operators/kernel_operator.hpp"
#include "operators/preconditioner.hpp"

namespace mtritc {

/// Numbers of this size leave float32 room for their products, above and below.
inline bool suits_float32(double size) { return std::abs(std::log10(size)) < 6; }

/// The training rows' kernel matrix, in whichever form a fit asks for. A form is computed once, and
/// kept for later fits with other graph weights or penalties. One fit may use it at a time.
class Workspace {
 public:
  /// Borrows `gram`. `bytes` is all the memory that a fit may take.
  /// With `landmarks`, the numbers of some rows, the features are Nyström's on those.
  Workspace(const Gram& gram, double bytes, Indices landmarks = {});

  [[nodiscard]] const Gram& gram() const { return gram_; }
  [[nodiscard]] double bytes() const { return bytes_; }

  /// The part of it that is left for an iterative solver's basis.
  [[nodiscard]] double basis_bytes() const;

  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }

  /// The mean of K's diagonal.
  [[nodiscard]] double scale() const { return scale_; }

  /// K in float32, until some fit has asked for more precision.
  const KernelOperator& stored();

  /// Makes `stored` float64 from now on. Returns false if it was already.
  bool raise_precision();

  /// Frees `stored` and the preconditioner, until they are asked for again.
  void release();

  /// The preconditioner for K + diag(ridges) that it has, if the last one is near enough.
  [[nodiscard]] const Preconditioner* preconditioner(const Vector& ridges) const;

  /// The last one, for whatever ridges, or null.
  [[nodiscard]] const Preconditioner* last_preconditioner() const {
    return preconditioner_ ? &*preconditioner_ : nullptr;
  }

  /// The one that is near enough, or else a new one with no rank yet, which lasts until the next or
  /// until `stored` changes.
  Preconditioner& precondition(const Vector& ridges);

  /// Joins each row to its nearest few, by the kernel's own distance.
  const Graph& neighbors();

  /// The memory that `stored` leaves to a preconditioner.
  [[nodiscard]] double factor_bytes() const;

  /// K V in float64.
  [[nodiscard]] Matrix exact_product(const MatrixView& V) const;

  /// K V by whatever is at hand, to float32 at least.
  [[nodiscard]] Matrix quick_product(const MatrixView& V) const;

  /// The features of the direct solver, or of the landmarks.
  const Features& features();

  [[nodiscard]] bool exact() const { return landmarks_.empty(); }
  [[nodiscard]] Index centers() const { return exact() ? gram_.size() : std::ssize(landmarks_); }

 private:
  const Gram& gram_;
  double bytes_;
  Indices landmarks_;
  Vector diagonal_;
  double scale_;
  Precision precision_;
  std::optional<KernelOperator> stored_;
  std::optional<Preconditioner> preconditioner_;
  std::optional<Graph> neighbors_;
  std::unique_ptr<Features> features_;
};

}  // namespace mtritc
