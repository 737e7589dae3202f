#include "gp/feature_map.hpp"

#include "common/parallel.hpp"

namespace mtritc::gp {

FeatureMap::FeatureMap(Index inputs, std::vector<std::shared_ptr<Layer>> layers)
    : layers_(std::move(layers)), inputs_(inputs), width_(inputs) {
  for (const auto& layer : layers_) {
    const Layer::Shape& shape = layer->shape();
    require(shape.first >= 0 && shape.inputs > 0 && shape.outputs > 0 &&
                shape.first + shape.inputs <= width_,
            "A layer reads a column that the rows do not have.");
    width_ += shape.outputs;
    parameters_ += shape.parameters;
  }
}

Matrix FeatureMap::forward(std::span<const double> parameters, const MatrixView& X) const {
  require(X.cols() == inputs_ && std::ssize(parameters) == parameters_,
          "The rows or the parameters do not fit the feature map.");
  constexpr Index kRows = 192;  // these pass through all the layers while they are in the cache
  Matrix Z(X.rows(), width_);
  parallel_ranges(X.rows(), kRows, volume(2, X.rows(), parameters_), [&](Index first, Index count) {
    auto rows = Z.middleRows(first, count);
    rows.leftCols(inputs_) = X.middleRows(first, count);
    Index column = inputs_;
    const double* own = parameters.data();
    for (const auto& layer : layers_) {
      const Layer::Shape& shape = layer->shape();
      layer->forward(own, rows.middleCols(shape.first, shape.inputs),
                     rows.middleCols(column, shape.outputs));
      column += shape.outputs;
      own += shape.parameters;
    }
  });
  return Z;
}

void FeatureMap::backward(std::span<const double> parameters, const Matrix& Z, Matrix& by_Z,
                          std::span<double> by_parameters) const {
  Index column = width_;
  Index offset = parameters_;
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    const Layer::Shape& shape = (*layer)->shape();
    column -= shape.outputs;
    offset -= shape.parameters;
    const bool reads_only_x = shape.first + shape.inputs <= inputs_;
    (*layer)->backward(&parameters[offset], Z.middleCols(shape.first, shape.inputs),
                       Z.middleCols(column, shape.outputs), by_Z.middleCols(column, shape.outputs),
                       &by_parameters[offset],
                       by_Z.middleCols(shape.first, reads_only_x ? 0 : shape.inputs));
  }
}

}  // namespace mtritc::gp
