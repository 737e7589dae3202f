#include <optional>

#include "bindings/bindings.hpp"
#include "kernels/evaluate.hpp"
#include "linalg/products.hpp"
#include "linalg/statistics.hpp"

namespace mtritc {
namespace {

using Array = py::array_t<double, py::array::c_style>;

Factor make_factor(Metric metric, Indices features, std::vector<double> scales,
                   const std::optional<Array>& table, Profile profile, double gamma, double coef0,
                   int degree) {
  Table borrowed;
  if (table) {
    require(table->ndim() == 2, "A table must be a matrix.");
    borrowed = {table->data(), table->shape(0), table->shape(1)};
  }
  return {
      {metric, std::move(features), std::move(scales), borrowed}, profile, gamma, coef0, degree};
}

/// NumPy allocates the result, and so asks for huge pages.
Array evaluate(const Gram& gram, const std::optional<MatrixView>& X) {
  Array result({X ? X->rows() : gram.size(), gram.size()});
  Eigen::Map<Matrix> out(result.mutable_data(), result.shape(0), result.shape(1));
  without_gil([&] { X ? kernel_matrix(gram, *X, out) : kernel_matrix(gram, out); });
  return result;
}

}  // namespace

void bind_kernels(py::module_& module) {
  module.def("column_statistics", [](const MatrixView& A, const Vector& weights) {
    auto statistics = without_gil([&] { return column_statistics(A, weights); });
    return std::pair(std::move(statistics.mean), std::move(statistics.deviation));
  });

  module.def("row_products", [](const MatrixView& A, const MatrixView& B) {
    return without_gil([&] { return row_products(A, B); });
  });

  py::enum_<Metric>(module, "Metric", py::module_local())
      .value("dot", Metric::dot)
      .value("squared_euclidean", Metric::squared_euclidean)
      .value("manhattan", Metric::manhattan)
      .value("table", Metric::table)
      .value("hamming", Metric::hamming)
      .value("matches", Metric::matches);
  py::enum_<Profile>(module, "Profile", py::module_local())
      .value("identity", Profile::identity)
      .value("polynomial", Profile::polynomial)
      .value("sigmoid", Profile::sigmoid)
      .value("exponential", Profile::exponential)
      .value("matern12", Profile::matern12)
      .value("matern32", Profile::matern32)
      .value("matern52", Profile::matern52);

  // A table is borrowed: the Factor keeps it alive, the Term its factors, and the Gram its terms.
  py::class_<Factor>(module, "Factor", py::module_local())
      .def(py::init(&make_factor), "metric"_a, "features"_a, "scales"_a, "table"_a.noconvert(),
           "profile"_a, "gamma"_a, "coef0"_a, "degree"_a, py::keep_alive<1, 5>());
  py::class_<Term>(module, "Term", py::module_local())
      .def(py::init<double, std::vector<Factor>>(), "weight"_a, "factors"_a,
           py::keep_alive<1, 3>());
  py::class_<Gram>(module, "Gram", py::module_local())
      .def(py::init<Kernel, const MatrixView&>(), "terms"_a, "centers"_a, py::keep_alive<1, 2>())
      .def("diagonal", &Gram::diagonal)
      .def("matrix", [](const Gram& gram) { return evaluate(gram, std::nullopt); })
      .def("matrix", [](const Gram& gram, const MatrixView& X) { return evaluate(gram, X); });

  py::class_<Expansion>(module, "Expansion", py::module_local())
      .def(py::init<const Gram&, const MatrixView&>(), "gram"_a, "coef"_a, py::keep_alive<1, 2>())
      .def("__call__", [](const Expansion& expansion, const MatrixView& X) {
        return without_gil([&] { return expansion(X); });
      });
}

}  // namespace mtritc
