// A kernel acts on z = φ(x; θ). A map is a list of layers, each of which reads a run of the columns
// so far and appends its own, so a kernel can take features from any stage.
#pragma once

#include <memory>
#include <span>

#include "common/matrix.hpp"

namespace mtritc::gp {

/// One step of a feature map. It holds its shape, and is handed its parameters.
class Layer {
 public:
  struct Shape {
    Index first;  ///< the first column that it reads
    Index inputs;
    Index outputs;
    Index parameters;
  };
  explicit Layer(Shape shape) : shape_(shape) {}
  virtual ~Layer() = default;
  [[nodiscard]] const Shape& shape() const { return shape_; }

  virtual void forward(const double* parameters, const MatrixView& in, MatrixSlot out) const = 0;

  /// From the gradient by `out`, writes that by the parameters, and adds that by `in` to `by_in`
  /// unless it is empty.
  virtual void backward(const double* parameters, const MatrixView& in, const MatrixView& out,
                        const MatrixView& by_out, double* by_parameters,
                        MatrixSlot by_in) const = 0;

 private:
  Shape shape_;
};

class FeatureMap {
 public:
  /// Throws std::invalid_argument if a layer reads a column that is not there yet.
  FeatureMap(Index inputs, std::vector<std::shared_ptr<Layer>> layers);

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Index parameters() const { return parameters_; }

  /// X, followed by every layer's columns.
  [[nodiscard]] Matrix forward(std::span<const double> parameters, const MatrixView& X) const;

  /// Passes the gradient by Z = forward(X) back to the parameters. `by_Z` is overwritten.
  void backward(std::span<const double> parameters, const Matrix& Z, Matrix& by_Z,
                std::span<double> by_parameters) const;

 private:
  std::vector<std::shared_ptr<Layer>> layers_;
  Index inputs_;
  Index width_;
  Index parameters_ = 0;
};

}  // namespace mtritc::gp
