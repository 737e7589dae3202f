#pragma once

#include "gp/feature_map.hpp"

namespace mtritc::gp {

/// A piecewise-linear function of each column: Σₖ riseₖ · (rampₖ(x) − meanₖ), where a ramp goes
/// from 0 at one knot to 1 at the next. Beyond the outer knots it goes on at its mean slope. The
/// parameters are the rises, segments × columns. It must read columns of X itself.
class Warp : public Layer {
 public:
  /// `knots` is (segments + 1) × columns, in order, and `means` is segments × columns.
  Warp(Index first, const MatrixView& knots, const MatrixView& means);

  void forward(const double* parameters, const MatrixView& in, MatrixSlot out) const override;
  void backward(const double* parameters, const MatrixView& in, const MatrixView& out,
                const MatrixView& by_out, double* by_parameters, MatrixSlot by_in) const override;

 private:
  template <class Visit>
  void for_ramps(const double* x, Visit visit) const;

  Matrix knots_;
  Matrix means_;
  Matrix steepness_;  // 1 / width, or 0 for an empty segment
};

/// in · W + b, and then, if `rectified`, the smooth rectifier (u + √(u² + 1)) / 2.
/// The parameters are (inputs + 1) × outputs: W, and b as the last row.
class Dense : public Layer {
 public:
  Dense(Index first, Index inputs, Index outputs, bool rectified)
      : Layer({first, inputs, outputs, (inputs + 1) * outputs}), rectified_(rectified) {}

  void forward(const double* parameters, const MatrixView& in, MatrixSlot out) const override;
  void backward(const double* parameters, const MatrixView& in, const MatrixView& out,
                const MatrixView& by_out, double* by_parameters, MatrixSlot by_in) const override;

 private:
  bool rectified_;
};

}  // namespace mtritc::gp
