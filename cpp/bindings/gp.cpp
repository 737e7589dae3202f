#include "bindings/bindings.hpp"
#include "common/parallel.hpp"
#include "gp/descent.hpp"
#include "gp/layers.hpp"
#include "gp/posterior.hpp"

namespace mtritc::gp {
namespace {

using Layers = std::vector<std::shared_ptr<Layer>>;

void bind_maps(py::module_& module) {
  const py::class_<Layer, std::shared_ptr<Layer>> layer(module, "Layer", py::module_local());
  module.def("warp", [](Index first, const MatrixView& knots, const MatrixView& means) {
    return std::shared_ptr<Layer>(std::make_shared<Warp>(first, knots, means));
  });
  module.def("dense", [](Index first, Index inputs, Index outputs, bool rectified) {
    return std::shared_ptr<Layer>(std::make_shared<Dense>(first, inputs, outputs, rectified));
  });
  py::class_<FeatureMap>(module, "FeatureMap", py::module_local())
      .def(py::init<Index, Layers>())
      .def("forward", [](const FeatureMap& map, const Eigen::Ref<const Vector>& parameters,
                         const MatrixView& X) {
        const std::span values(parameters.data(), parameters.size());
        return without_gil([&] { return map.forward(values, X); });
      });
}

void bind_learning(py::module_& module) {
  py::class_<Parameterization>(module, "Parameterization", py::module_local())
      .def(py::init<Vector, std::vector<bool>, Indices, Indices, Vector, Vector>())
      .def("values", &Parameterization::values);
  py::class_<Block>(module, "Block", py::module_local()).def(py::init<Indices, Indices, double>());
  py::class_<Lbfgs>(module, "Lbfgs", py::module_local())
      .def(py::init<std::vector<Block>, Index, double>());
  py::class_<Adam>(module, "Adam", py::module_local())
      .def(py::init<std::vector<Block>, Index, Vector, Index, Index, std::uint64_t>());

  // The objective borrows X, Y and the kernel's tables.
  py::class_<Objective>(module, "Objective", py::module_local())
      .def(py::init([](Kernel kernel, Ties ties, FeatureMap map, Indices noise_features,
                       Parameterization parameters, const MatrixView& X, const MatrixView& Y,
                       Vector weights, double nu) {
             Structure structure{std::move(kernel), std::move(ties), std::move(map),
                                 std::move(noise_features)};
             return std::make_unique<Objective>(std::move(structure), std::move(parameters), X, Y,
                                                std::move(weights), nu);
           }),
           "terms"_a, "ties"_a, "map"_a, "noise_features"_a, "parameters"_a, "X"_a.noconvert(),
           "Y"_a.noconvert(), "weights"_a, "nu"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 7>(),
           py::keep_alive<1, 8>())
      .def("__call__",
           [](const Objective& objective, const Vector& theta, const std::vector<Block>& blocks) {
             Vector gradient;
             const double value = without_gil([&] { return objective(theta, blocks, gradient); });
             return std::pair(value, gradient);
           });

  using Task = std::tuple<const Objective*, Vector, std::vector<Stage>>;
  module.def("descend", [](const std::vector<Task>& tasks, const py::object& progress) {
    std::vector<std::tuple<Vector, double, Index>> results(tasks.size());
    const auto run = [&](Index i, int) {
      const auto& [objective, theta, stages] = tasks[i];
      const Learned learned = descend(*objective, theta, stages);
      results[i] = {learned.theta, learned.value, learned.steps};
    };
    constexpr double kLong = 1e10;  // operations: every task is worth a thread, and can be stopped
    without_gil([&] { parallel_for(std::ssize(tasks), kLong, run); }, progress);
    return results;
  });
}

void bind_posterior(py::module_& module) {
  py::class_<Conditioned>(module, "Conditioned", py::module_local())
      .def_readonly("coef", &Conditioned::coef)
      .def_readonly("squares", &Conditioned::squares)
      .def_readonly("log_determinant", &Conditioned::log_determinant)
      .def_readonly("residuals", &Conditioned::residuals)
      .def_readonly("variances", &Conditioned::variances);
  module.def("condition", [](const Gram& gram, const MatrixView& noises, const MatrixView& Y,
                             const Indices& bounds) {
    return without_gil([&] { return condition(gram, noises, Y, bounds); });
  });
  module.def("expansion_gradient", [](const Gram& gram, const MatrixView& Z, const MatrixView& coef,
                                      const MatrixView& X) {
    return without_gil([&] { return expansion_gradient(gram, Z, coef, X); });
  });
  py::class_<Posterior>(module, "Posterior", py::module_local())
      .def(py::init([](const Gram& gram, const Vector& noise) {
        return without_gil([&] { return std::make_unique<Posterior>(gram, noise); });
      }))
      .def_property_readonly("floor", &Posterior::floor)
      .def("explained",
           [](const Posterior& posterior, const Gram& gram, const MatrixView& X) {
             return without_gil([&] { return posterior.explained(gram, X); });
           })
      .def("whitened",
           [](const Posterior& posterior, const Gram& gram, const MatrixView& X) {
             return without_gil([&] { return posterior.whitened(gram, X); });
           })
      .def("complete",
           [](const Posterior& posterior, const MatrixView& Y, const MatrixView& omega) {
             return without_gil([&] { return posterior.complete(Y, omega); });
           });
}

void bind_gp(py::module_& module) {
  bind_maps(module);
  bind_learning(module);
  bind_posterior(module);
}

const Submodule registered_gp("gp", &bind_gp);

}  // namespace
}  // namespace mtritc::gp
