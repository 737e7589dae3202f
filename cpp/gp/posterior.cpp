#include "gp/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/parallel.hpp"
#include "gp/likelihood.hpp"
#include "linalg/products.hpp"

namespace mtritc::gp {
namespace {

// A user's matrix that was computed in float32 needs a higher floor. Past 2e-6, it is indefinite.
constexpr int kMostRaises = 5;
constexpr double kFloorGrowth = 30;

// The completion's conjugate gradients stop at this relative residual, squared, or after these
// steps.
constexpr double kCompletionGoal = 1e-12;
constexpr Index kCompletionSteps = 1000;

/// Factors tiles + diag(noise), with the noise raised to the lowest floor that allows it.
/// Returns that floor.
double factor_safely(Factorization& factor, const Factorization::Tiles& tiles, const Vector& noise,
                     double trace) {
  for (int raises = 0; raises <= kMostRaises; ++raises) {
    const double floor = kNoiseFloor * std::pow(kFloorGrowth, raises);
    const double least = std::max(floor * trace, 1e-300);
    if (factor.compute(tiles, noise.cwiseMax(least))) return least;
  }
  throw std::invalid_argument("The kernel matrix overflows, or is not positive semi-definite.");
}

/// Leaves out the rows S of a set, given T, the columns of L⁻¹ on S, and the targets times L⁻¹.
/// With P = (C⁻¹)_SS = TᵀT, their residuals are P⁻¹ (C⁻¹Y)_S, and their covariance is P⁻¹.
void leave_out(const MatrixView& T, const MatrixView& alpha, MatrixSlot residuals,
               Eigen::Ref<Vector> variances) {
  const Index count = T.cols();
  if (count == 1) {
    variances[0] = 1 / T.squaredNorm();
    residuals = variances[0] * alpha;
    return;
  }
  const Matrix P = inner(T, T);
  const auto tiles = [&](Index row, Index col, double* out) {
    Eigen::Map<Matrix> tile(out, kTile, kTile);
    const auto values =
        P.block(row * kTile, col * kTile, panel_rows(count, row), panel_rows(count, col));
    tile.setZero();
    tile.topLeftCorner(values.rows(), values.cols()) = values;
  };
  Factorization factor;
  factor_safely(factor, tiles, Vector::Zero(count), P.diagonal().minCoeff());
  residuals = factor.solve_upper(factor.solve_lower(alpha));
  factor.invert();
  variances = factor.inverse_diagonal();
}

void hold_out(const Factorization& factor, const Matrix& whitened, const Indices& bounds,
              Conditioned& result) {
  const Index first = bounds.front();
  const Index count = bounds.back() - first;
  const auto own = whitened.middleRows(first, count);
  if (bounds.size() == 2) {  // a single set has the covariance L_SS L_SSᵀ
    const Matrix L = factor.diagonal_block(first, bounds.back());
    result.residuals = product(L, own);
    result.variances = L.rowwise().squaredNorm();
    return;
  }
  const Matrix T = factor.inverse_block(first, bounds.back());
  const Matrix alpha = inner(T, own);
  result.residuals.resize(count, whitened.cols());
  result.variances.resize(count);
  for (std::size_t set = 1; set < bounds.size(); ++set) {
    const Index start = bounds[set - 1] - first;
    const Index size = bounds[set] - bounds[set - 1];
    leave_out(T.block(start, start, count - start, size), alpha.middleRows(start, size),
              result.residuals.middleRows(start, size), result.variances.segment(start, size));
  }
}

}  // namespace

std::vector<Conditioned> condition(const Gram& gram, const MatrixView& noises, const MatrixView& Y,
                                   const Indices& bounds) {
  const Index n = gram.size();
  require(noises.cols() == n && Y.rows() == n,
          "The centres, Y and the noise must have the same rows.");
  require(bounds.size() < 2 ||
              (bounds.front() >= 0 && bounds.back() <= n &&
               std::ranges::adjacent_find(bounds, std::greater_equal()) == bounds.end()),
          "The bounds of the held-out sets must ascend within the rows.");
  // With several levels, the kernel's tiles are kept from the first.
  const bool keep = noises.rows() > 1;
  const Buffer<double> kept(keep ? gram.panels() * (gram.panels() + 1) / 2 * kTileSize : 0);
  std::vector<Conditioned> results;
  const auto tiles = [&](Index row, Index col, double* out) {
    double* copy = keep ? kept.data() + (col * (col + 1) / 2 + row) * kTileSize : nullptr;
    if (results.empty()) {
      gram.square(row, col, out);
      if (keep) std::copy_n(out, kTileSize, copy);
    } else {
      std::copy_n(copy, kTileSize, out);
    }
  };
  const double trace = gram.diagonal().sum();
  Factorization factor;
  for (Index level = 0; level < noises.rows(); ++level) {
    factor_safely(factor, tiles, noises.row(level), trace);
    const Matrix whitened = factor.solve_lower(Y);
    Conditioned result{factor.solve_upper(whitened),
                       whitened.colwise().squaredNorm(),
                       factor.log_determinant(),
                       Matrix(0, Y.cols()),
                       {}};
    if (bounds.size() > 1) hold_out(factor, whitened, bounds, result);
    results.push_back(std::move(result));
  }
  return results;
}

Posterior::Posterior(const Gram& gram, const Vector& noise) {
  require(noise.size() == gram.size(), "There must be one noise for each centre.");
  const auto tiles = [&](Index row, Index col, double* out) { gram.square(row, col, out); };
  floor_ = factor_safely(factor_, tiles, noise, gram.diagonal().sum());
}

void Posterior::for_strips(const Gram& gram, const MatrixView& X,
                           const std::function<void(Index, Index, const Strip&)>& visit) const {
  const Index n = factor_.size();
  require(gram.size() == n, "The kernel is not the one that was factored.");
  const double flops = volume(X.rows(), n, volume(n) + gram.entry_flops());
  parallel_ranges(X.rows(), kTile, flops, [&](Index first, Index count) {
    thread_local Scratch scratch;
    double* tile = scratch.reserve((gram.panels() + 1) * kTileSize);
    double* strip = tile + kTileSize;
    const Gram::Rows rows = gram.pack(X.middleRows(first, count));
    const Index cols = round_up(count, simd::kLanes<double>);
    std::fill(tile + count * kTile, tile + cols * kTile, 0.0);
    for (Index panel = 0; panel < gram.panels(); ++panel) {
      gram.tile(rows, 0, count, panel, tile);
      Eigen::Map<Eigen::MatrixXd>(strip + panel * kTileSize, kTile, kTile).topRows(cols) =
          -Strip(tile, cols, kTile);
    }
    factor_.solve_strip(strip, count, 0, n);
    visit(first, count, Strip(strip, n, kTile));
  });
}

Vector Posterior::explained(const Gram& gram, const MatrixView& X) const {
  if (X.rows() == 1 && gram.size() == factor_.size()) {
    const Gram::Rows row = gram.pack(X);
    Vector k((gram.panels() + 3) * kTile);  // a tile writes four rows
    for (Index panel = 0; panel < gram.panels(); ++panel)
      gram.tile(row, 0, 1, panel, &k[panel * kTile]);
    factor_.solve_vector(k.data());
    return Vector::Constant(1, k.head(gram.size()).squaredNorm());
  }
  Vector result = Vector::Zero(X.rows());
  for_strips(gram, X, [&](Index first, Index count, const Strip& strip) {
    for (Index i = 0; i < strip.rows(); ++i) {
      result.segment(first, count) += strip.row(i).head(count).cwiseAbs2();
    }
  });
  return result;
}

Matrix Posterior::whitened(const Gram& gram, const MatrixView& X) const {
  Matrix result(factor_.size(), X.rows());
  for_strips(gram, X, [&](Index first, Index count, const Strip& strip) {
    result.middleCols(first, count) = strip.leftCols(count);
  });
  return result;
}

Matrix Posterior::complete(const MatrixView& Y, const MatrixView& omega) const {
  require(Y.rows() == factor_.size() && omega.rows() == Y.cols() && omega.cols() == Y.cols(),
          "Y needs a row for each centre, and omega a row and a column for each target.");
  const Matrix T = factor_.inverse_block(0, factor_.size());
  const Matrix inverse = inner(T, T);
  const Matrix unknown = Y.unaryExpr([](double y) { return std::isnan(y) ? 1.0 : 0.0; });
  const auto apply = [&](const Matrix& V) -> Matrix {
    return unknown.cwiseProduct(product(product(inverse, V), omega));
  };
  const Matrix jacobi = (inverse.diagonal() * omega.diagonal().transpose()).cwiseInverse();

  // Conjugate gradients minimise tr(Zᵀ C⁻¹ Z Ω) over the unknown cells of Z.
  Matrix Z = Y.unaryExpr([](double y) { return std::isnan(y) ? 0.0 : y; });
  Matrix residual = -apply(Z);
  Matrix direction = residual.cwiseProduct(jacobi);
  double size = residual.cwiseProduct(direction).sum();
  const double goal = kCompletionGoal * size;
  for (Index step = 0; step < kCompletionSteps && size > goal; ++step) {
    const Matrix image = apply(direction);
    const double length = size / direction.cwiseProduct(image).sum();
    Z += length * direction;
    residual -= length * image;
    const double last = std::exchange(size, residual.cwiseAbs2().cwiseProduct(jacobi).sum());
    direction = residual.cwiseProduct(jacobi) + size / last * direction;
  }
  return Z;
}

}  // namespace mtritc::gp
