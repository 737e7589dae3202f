#include "bindings/bindings.hpp"
#include "graphs/graph.hpp"
#include "graphs/neighbors.hpp"

namespace mtritc {

void bind_graphs(py::module_& module) {
  module.def(
      "nearest_neighbors",
      [](const Gram& gram, Index count, bool induced) {
        const Distance distance = induced ? Distance::induced : Distance::value;
        return without_gil([&] { return nearest_neighbors(gram, count, distance); });
      },
      "gram"_a, "count"_a, "induced"_a);
  module.def(
      "approximate_neighbors",
      [](const Gram& gram, Index count, bool induced, Index trees, std::uint64_t seed) {
        const Distance distance = induced ? Distance::induced : Distance::value;
        return without_gil(
            [&] { return approximate_neighbors(gram, count, distance, trees, seed); });
      },
      "gram"_a, "count"_a, "induced"_a, "trees"_a, "seed"_a);

  const auto copy = [](const Indices& values) {
    py::array_t<Index> array(std::ssize(values));
    std::ranges::copy(values, array.mutable_data());
    return array;
  };
  py::class_<Graph>(module, "Graph", py::module_local())
      .def(py::init<const Eigen::Ref<const IndexMatrix>&>(), "neighbors"_a)
      .def_property_readonly("offsets", [=](const Graph& graph) { return copy(graph.offsets); })
      .def_property_readonly("indices", [=](const Graph& graph) { return copy(graph.indices); });

  py::enum_<TargetGraph>(module, "TargetGraph", py::module_local())
      .value("shifted", TargetGraph::shifted)
      .value("cosine", TargetGraph::cosine);
  module.def("target_graph_factor", &target_graph_factor, "Y"_a, "kind"_a, "rows"_a);
  py::class_<TargetTotals>(module, "TargetTotals", py::module_local())
      .def(py::init<Index, Vector>(), "rows"_a, "factor_sum"_a);
}

}  // namespace mtritc
