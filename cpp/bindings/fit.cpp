#include "fit/fit.hpp"

#include "bindings/bindings.hpp"
#include "fit/sums.hpp"

namespace mtritc {
namespace {

Matrix history_table(const Fit& fit) {
  Matrix table(fit.history.size(), 3);
  for (Index i = 0; const Round& round : fit.history) {
    table.row(i++) << round.objective, round.structure_step, round.latent_step;
  }
  return table;
}

Vector intercepts(const Fit& fit) {
  return fit.intercept.size() > 0 ? fit.intercept : Vector::Zero(fit.U.rows());
}

/// Its rank, whether it has used Woodbury's identity, and the bytes of an entry of the stored K.
std::tuple<Index, bool, Index> preconditioner_of(Workspace& K) {
  const Preconditioner* last = K.last_preconditioner();
  const bool low_rank = last != nullptr && (last->form() == Form::low_rank || last->lends());
  return {last != nullptr ? last->rank() : 0, low_rank, entry_bytes(K.stored().precision())};
}

/// Sums, as Python adds them up.
using FlatSums = std::tuple<Matrix, Matrix, Vector, double, Matrix, Vector, double>;

}  // namespace

void bind_fit(py::module_& module) {
  py::register_local_exception<IndefiniteLoss>(module, "IndefiniteLoss", PyExc_ValueError);
  py::enum_<Solver>(module, "Solver", py::module_local())
      .value("direct", Solver::direct)
      .value("lanczos", Solver::lanczos)
      .value("nystrom", Solver::nystrom);
  py::enum_<Outcome>(module, "Outcome", py::module_local())
      .value("converged", Outcome::converged)
      .value("round_limit", Outcome::round_limit)
      .value("precision_limit", Outcome::precision_limit)
      .value("memory_limit", Outcome::memory_limit);

  py::class_<Penalty>(module, "Penalty", py::module_local())
      .def(py::init<double, double, double>(), "lambda1"_a, "lambda2"_a, "frobenius"_a);
  py::class_<FitOptions>(module, "FitOptions", py::module_local())
      .def(py::init<Solver, Index, Index, double, std::uint64_t, bool>(), "solver"_a, "max_rank"_a,
           "max_rounds"_a, "tolerance"_a, "seed"_a, "intercept"_a = false);
  py::class_<Workspace>(module, "Workspace", py::module_local())
      .def(py::init<const Gram&, double, Indices>(), "gram"_a, "bytes"_a, "landmarks"_a,
           py::keep_alive<1, 2>())
      .def_property_readonly("preconditioner", &preconditioner_of);
  py::class_<LossOperator>(module, "LossOperator", py::module_local())
      .def(py::init([](const Vector& weights, const Graph& graph, double lambda3,
                       const MatrixView& Y, TargetGraph kind, double lambda4,
                       const std::optional<TargetTotals>& totals) {
             return without_gil(
                 [&] { return LossOperator(weights, graph, lambda3, Y, kind, lambda4, totals); });
           }),
           "weights"_a, "graph"_a, "lambda3"_a, "Y"_a, "target_graph"_a, "lambda4"_a,
           "totals"_a = py::none(), py::keep_alive<1, 3>());

  py::class_<Fit>(module, "Fit", py::module_local())
      .def_readonly("B", &Fit::B)
      .def_readonly("U", &Fit::U)
      .def_property_readonly("intercept", &intercepts)
      .def_property_readonly("history", &history_table)
      .def_readonly("outcome", &Fit::outcome)
      .def_readonly("objective", &Fit::objective)
      .def_readonly("optimality", &Fit::optimality)
      .def_readonly("basis_size", &Fit::basis_size);
  module.def(
      "fit_path",
      [](Workspace& K, const LossOperator& M, const MatrixView& Y,
         const std::vector<Penalty>& penalties, const FitOptions& options,
         const py::object& progress) {
        return without_gil([&] { return fit_path(K, M, Y, penalties, options); }, progress);
      },
      "K"_a, "M"_a, "Y"_a, "penalties"_a, "options"_a, "progress"_a);

  using Factored = std::pair<Matrix, Indices>;
  module.def("landmark_factor", [](const Gram& landmarks) {
    PivotedCholesky factor = without_gil([&] { return landmark_factor(landmarks); });
    return Factored(std::move(factor.R), std::move(factor.order));
  });
  module.def(
      "partition_sums",
      [](const Gram& landmarks, Factored factor, const MatrixView& X, const LossOperator& M,
         const MatrixView& Y) {
        Sums sums = without_gil([&] {
          return partition_sums(landmarks, {std::move(factor.first), factor.second}, X, M, Y);
        });
        return FlatSums(std::move(sums.square), std::move(sums.thin), sums.feature_sum, sums.weight,
                        std::move(sums.targets.R), sums.targets.sum, sums.targets.total);
      },
      "landmarks"_a, "factor"_a, "X"_a, "M"_a, "Y"_a);
  module.def(
      "fit_sums",
      [](const Gram& landmarks, Factored factor, FlatSums parts,
         const std::vector<Penalty>& penalties, const FitOptions& options) {
        auto& [square, thin, feature_sum, weight, R, target_sum, total] = parts;
        Sums sums{std::move(square),
                  std::move(thin),
                  feature_sum,
                  weight,
                  {std::move(R), target_sum, total}};
        return without_gil([&] {
          return fit_sums(landmarks, {std::move(factor.first), factor.second}, std::move(sums),
                          penalties, options);
        });
      },
      "landmarks"_a, "factor"_a, "sums"_a, "penalties"_a, "options"_a);
}

}  // namespace mtritc
