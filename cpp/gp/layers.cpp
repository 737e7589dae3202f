#include "gp/layers.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/products.hpp"

namespace mtritc::gp {

Warp::Warp(Index first, const MatrixView& knots, const MatrixView& means)
    : Layer({first, knots.cols(), knots.cols(), means.size()}), knots_(knots), means_(means) {
  require(means.rows() > 0 && knots.rows() == means.rows() + 1 && knots.cols() == means.cols(),
          "A warp needs one more knot than it has segments.");
  const Matrix widths = knots.bottomRows(means.rows()) - knots.topRows(means.rows());
  steepness_ = widths.unaryExpr([](double width) { return width > 0 ? 1 / width : 0.0; });
}

/// Calls visit(parameter, column, ramp − mean) for every segment and column of one row.
template <class Visit>
void Warp::for_ramps(const double* x, Visit visit) const {
  const Index columns = means_.cols();
  const double* knots = knots_.data();
  const double* steepness = steepness_.data();
  const double* means = means_.data();
  for (Index first = 0; first < means_.size(); first += columns) {
#pragma omp simd
    for (Index j = 0; j < columns; ++j) {
      const double line = (x[j] - knots[first + j]) * steepness[first + j];
      const double above = line > 0 ? line : 0.0;
      visit(first + j, j, (above < 1 ? above : 1.0) - means[first + j]);
    }
  }
}

void Warp::forward(const double* parameters, const MatrixView& in, MatrixSlot out) const {
  const Eigen::Map<const Matrix> rises(parameters, means_.rows(), means_.cols());
  const auto low = knots_.topRows<1>().array();
  const auto high = knots_.bottomRows<1>().array();
  const Eigen::Array<double, 1, Eigen::Dynamic> slope =
      rises.colwise().sum().array() / (high - low).max(1e-300);
  for (Index i = 0; i < in.rows(); ++i) {
    const auto x = in.row(i).array();
    out.row(i) = slope * (x - x.max(low).min(high));
    double* z = &out(i, 0);
    for_ramps(&in.coeffRef(i, 0),
              [=](Index p, Index j, double ramp) { z[j] += parameters[p] * ramp; });
  }
}

void Warp::backward(const double* /*parameters*/, const MatrixView& in, const MatrixView& /*out*/,
                    const MatrixView& by_out, double* by_parameters, MatrixSlot by_in) const {
  require(by_in.size() == 0, "A warp must read the rows' own columns.");
  // The knots span the training rows, so none of those lies beyond them.
  std::fill_n(by_parameters, means_.size(), 0.0);
  for (Index i = 0; i < in.rows(); ++i) {
    const double* by_z = &by_out.coeffRef(i, 0);
    for_ramps(&in.coeffRef(i, 0),
              [=](Index p, Index j, double ramp) { by_parameters[p] += by_z[j] * ramp; });
  }
}

void Dense::forward(const double* parameters, const MatrixView& in, MatrixSlot out) const {
  const Eigen::Map<const Matrix> W(parameters, in.cols() + 1, out.cols());
  for (Index i = 0; i < out.rows(); ++i) out.row(i) = W.row(in.cols());
  add_product(out, in, W.topRows(in.cols()));
  for (Index i = 0; i < out.rows() && rectified_; ++i) {
    double* u = &out(i, 0);
#pragma omp simd
    for (Index j = 0; j < out.cols(); ++j) u[j] = (u[j] + std::sqrt(u[j] * u[j] + 1)) / 2;
  }
}

void Dense::backward(const double* parameters, const MatrixView& in, const MatrixView& out,
                     const MatrixView& by_out, double* by_parameters, MatrixSlot by_in) const {
  const Eigen::Map<const Matrix> W(parameters, in.cols() + 1, out.cols());
  Eigen::Map<Matrix> by_W(by_parameters, W.rows(), W.cols());
  Matrix by_u = by_out;
  // The rectifier's slope at its value y is y² / (y² + ¼).
  if (rectified_) by_u.array() *= out.array().square() / (out.array().square() + 0.25);
  by_W.setZero();
  add_inner(by_W.topRows(in.cols()), in, by_u);
  for (Index i = 0; i < by_u.rows(); ++i) by_W.row(in.cols()) += by_u.row(i);
  if (by_in.size() > 0) add_product(by_in, by_u, Matrix(W.topRows(in.cols()).transpose()));
}

}  // namespace mtritc::gp
