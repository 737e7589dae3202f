#include "bases/subspace.hpp"

#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {

RidgeSystems joined(const std::vector<RidgeSystems>& parts) {
  Index count = 0;
  for (const RidgeSystems& part : parts) count += part.size();
  RidgeSystems all{Matrix(parts.front().directions.rows(), count), Vector(count)};
  for (Index first = 0; const RidgeSystems& part : parts) {
    all.directions.middleCols(first, part.size()) = part.directions;
    all.ridges.segment(first, part.size()) = part.ridges;
    first += part.size();
  }
  return all;
}

void Subspace::grow(const MatrixView& columns, const MatrixView& rows) {
  projected_.grow(columns);
  for (Matrix* right : {&right_, &rotated_right_}) {
    right->conservativeResize(size(), Eigen::NoChange);
    right->bottomRows(rows.rows()) = rows;
  }
  if (reduced()) rotate_right();
}

void Subspace::correct(const MatrixView& half) {
  projected_.add_symmetric(half);
  rotate_right();
}

const Reduced& Subspace::problem() {
  if (!reduced()) {
    projected_.reduce();
    rotate_right();
  }
  return problem_;
}

void Subspace::rotate_right() {
  rotated_right_ = projected_.rotate(right_);
  problem_ = as_problem(projected_.tridiagonal(), rotated_right_);
}

Matrix Subspace::coordinates(const RidgeSystems& systems) const {
  // Only the reduced problem needs the lift, as long as the ridge keeps the matrix definite.
  const Vector shifts = (systems.ridges.array() - lift()).max(systems.ridges.array() / 2);
  return projected_.solve(shifts, product(rotated_right_, systems.directions));
}

Matrix whitening(const Matrix& gram, double floor) {
  const auto [values, vectors] = symmetric_eigen(0.5 * (gram + gram.transpose()));
  const Index rank = (values.array() > floor).count();
  return vectors.leftCols(rank) * values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

}  // namespace mtritc
