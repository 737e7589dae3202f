// The parts of a fit, on generated data. `--benchmark_filter=N:200/` runs each at its tiniest.
#include "common/parallel.hpp"
#include "fit/fit.hpp"
#include "graphs/neighbors.hpp"
#include "kernels/evaluate.hpp"
#include "linalg/products.hpp"
#include "setup.hpp"
#include "solver/steps.hpp"

namespace mtritc {
namespace {

/// Every benchmark's arguments are N, a width (features or targets) and the threads.
struct Case {
  explicit Case(const benchmark::State& state) : rows(state.range(0)), width(state.range(1)) {
    use_threads(state.range(2));
  }

  Matrix draw(Index height, Index cols) { return random_matrix(height, cols, random); }
  Gram rbf(Index features) {
    return {simple_kernel(features, 3.0 / static_cast<double>(features)), draw(rows, features)};
  }
  Reduced reduced() {
    return {{Vector::Constant(rows, 2), Vector::Constant(rows, 0.5)}, draw(rows, width), 1};
  }
  [[nodiscard]] double pairs() const { return volume(rows, rows + 1) / 2; }

  Index rows;
  Index width;
  Random random{static_cast<std::uint64_t>(rows)};
};

// Operations are counted as a matrix product would count them: 2 for each feature, and 32 for exp.
void kernel_tiles(benchmark::State& state) {
  Case data(state);
  const Gram gram = data.rbf(data.width);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(KernelOperator(gram, Precision::float32, 1e12));
  }
  state.counters["GFLOP"] = giga_rate(data.pairs() * volume(2, data.width + 16));
}

void knn_graph(benchmark::State& state) {
  Case data(state);
  const Gram gram(simple_kernel(data.width, 1, Profile::identity),
                  data.draw(data.rows, data.width));
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(Graph(nearest_neighbors(gram, 15, Distance::value)));
  }
  state.counters["GFLOP"] = giga_rate(data.pairs() * volume(2, data.width));
}

template <class T>
void kernel_times_block(benchmark::State& state) {
  Case data(state);
  const Gram gram = data.rbf(8);
  const KernelOperator K(gram, sizeof(T) == 4 ? Precision::float32 : Precision::float64, 1e12);
  const Matrix V = data.draw(data.rows, data.width);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(K.apply(V));
  state.counters["GFLOP"] = giga_rate(volume(2, data.rows, data.rows, data.width));
  state.counters["GB"] = giga_rate(data.pairs() * sizeof(T));
}

template <Precision kPrecision>
void cholesky_factor(benchmark::State& state) {
  Case data(state);
  const Gram gram = data.rbf(data.width);
  // So weak a ridge needs float64.
  const Vector ridges = Vector::Constant(data.rows, kPrecision == Precision::float32 ? 1e-2 : 1e-6);
  for ([[maybe_unused]] auto _ : state) {
    Preconditioner whole(gram, gram.diagonal(), ridges);
    benchmark::DoNotOptimize(whole.grow(data.rows, Form::triangular));
  }
  state.counters["GFLOP"] = giga_rate(volume(data.rows, data.rows, data.rows) / 3);
}

void structure_step(benchmark::State& state) {
  Case data(state);
  const Reduced problem = data.reduced();
  const Matrix Z = data.draw(data.rows, data.width);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(solve_structure(moments_of(problem, Z), Vector::Ones(data.width)));
  }
  state.counters["GFLOP"] = giga_rate(volume(6, data.rows, data.width, data.width));
}

void latent_step(benchmark::State& state) {
  Case data(state);
  const Reduced problem = data.reduced();
  const Matrix U = data.draw(data.width, data.width);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(solve_latent(problem, U, 1));
  state.counters["GFLOP"] = giga_rate(volume(4, data.rows, data.width, data.width));
}

void whole_fit(benchmark::State& state) {
  constexpr Index kFeatures = 12;
  Case data(state);
  const Matrix X = data.draw(data.rows, kFeatures);
  const Matrix Y = product(X, data.draw(kFeatures, data.width)).array().sin().matrix() +
                   0.3 * data.draw(data.rows, data.width);
  Fit fit;
  for ([[maybe_unused]] auto _ : state) {
    const Gram distances(simple_kernel(kFeatures, 1, Profile::identity), X);
    const Graph graph(nearest_neighbors(distances, 5, Distance::value));
    const LossOperator M(Vector::Ones(data.rows), graph, 0.01, Y, TargetGraph::shifted, 0.01);
    const Gram gram(simple_kernel(kFeatures, 0.25), X);
    Workspace K(gram, 1e10);
    fit = fit_path(K, M, Y, {{.lambda1 = 1000}}, {})[0];
  }
  state.counters["optimality"] = fit.optimality;
  state.counters["basis"] = static_cast<double>(fit.basis_size);
}

template <std::int64_t... Widths>
const auto sizes = [](auto* bench) {
  bench->ArgNames({"N", "width", "threads"});
  bench->ArgsProduct({{200, 1000, 4500, 9000}, {Widths...}, thread_counts()});
  bench->UseRealTime()->Unit(benchmark::kMillisecond);
};

BENCHMARK(kernel_tiles)->Apply(sizes<8, 61, 400>);
BENCHMARK(knn_graph)->Apply(sizes<8, 61, 400>);
BENCHMARK(kernel_times_block<float>)->Apply(sizes<8, 16>);
BENCHMARK(kernel_times_block<double>)->Apply(sizes<8, 16>);
BENCHMARK(cholesky_factor<Precision::float32>)->Apply(sizes<8>);
BENCHMARK(cholesky_factor<Precision::float64>)->Apply(sizes<8>);
BENCHMARK(structure_step)->Apply(sizes<16, 128>);
BENCHMARK(latent_step)->Apply(sizes<16, 128>);
BENCHMARK(whole_fit)->Apply(sizes<2, 16>);

}  // namespace
}  // namespace mtritc
