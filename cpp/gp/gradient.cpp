#include "gp/gradient.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"
#include "linalg/microkernel.hpp"

namespace mtritc::gp {
namespace {

using Packets = simd::Packets<double>;
constexpr Index kLanes = simd::kLanes<double>;
constexpr Index kRows = 4;  // whose sums stay in registers together

// The tiles are summed in at most this many parts, however many threads there are.
constexpr Index kMostParts = 16;
constexpr Index kTilesInPart = 6;

ProfileGradient zero_gradient(const Kernel& kernel, Index factors) {
  return {Vector::Zero(std::ssize(kernel)), Vector::Zero(factors), Vector::Zero(factors)};
}

double scale_of(const Space& space, Index k) { return space.scales.empty() ? 1 : space.scales[k]; }

/// The rows as a space sees them, then a column of ones, then zeros up to whole vectors and steps.
/// Distances are centred, so that the sums of products below cancel few digits.
Matrix scaled_rows(const Space& space, const MatrixView& Z) {
  const Index features = std::ssize(space.features);
  const bool codes = compares_codes(space.metric);
  const bool centred = !codes && space.metric != Metric::dot;
  const Vector origin = centred ? central_point(Z) : Vector::Zero(Z.cols());
  Matrix S = Matrix::Zero(round_up(Z.rows(), 8), round_up(features + 1, kLanes));
  for (Index i = 0; i < Z.rows(); ++i) {
    for (Index k = 0; k < features; ++k) {
      const Index feature = space.features[k];
      S(i, k) = (Z(i, feature) - origin[feature]) * (codes ? 1 : scale_of(space, k));
    }
    S(i, features) = 1;
  }
  return S;
}

/// A tile G, and where its rows and columns stand in the matrix.
struct PlacedTile {
  const double* G;
  Index row, rows, col, cols;

  /// How many columns are not all zero in the kRows rows from `first`.
  [[nodiscard]] Index columns_of(Index first) const {
    return row == col ? std::min(cols, first + kRows) : cols;
  }
};

/// sumsᵢ += Σⱼ Gᵢⱼ Sⱼ, and the same for the mirror image of G.
void add_products(const PlacedTile& tile, const Matrix& S, Matrix& sums) {
  const Index width = S.cols();
  simd::multiply_add<double>({tile.G, kTile, 1}, &S(tile.col, 0), width, tile.rows, tile.cols,
                             width, &sums(tile.row, 0), width);
  simd::multiply_add<double>({tile.G, 1, kTile}, &S(tile.row, 0), width, tile.cols, tile.rows,
                             width, &sums(tile.col, 0), width);
}

/// sumsᵢ += Σⱼ Gᵢⱼ sign(Sᵢ − Sⱼ), and the same for the mirror image. What a tie adds to one row it
/// takes from the other, so it cancels in any parameter that moves both alike.
void add_signs(const PlacedTile& tile, const Matrix& S, Matrix& sums) {
  const Index width = S.cols();
  for (Index k = 0; k < width; k += kLanes) {
    for (Index i = 0; i < tile.rows; i += kRows) {
      Packets::Type own[kRows];
      Packets::Type gained[kRows];
      for (Index r = 0; r < kRows; ++r) {
        own[r] = Packets::load(&S(tile.row + i + r, k));
        gained[r] = Packets::broadcast(0);
      }
      const double* others = &S(tile.col, k);
      double* theirs = &sums(tile.col, k);
      const double* G = tile.G + i * kTile;
      const Index cols = tile.columns_of(i);
      for (Index j = 0; j < cols; ++j) {
        const auto other = Packets::load(others + j * width);
        auto lost = Packets::load(theirs + j * width);
#pragma GCC unroll 4
        for (Index r = 0; r < kRows; ++r) {
          const Packets::Type term =
              Packets::times_sign(Packets::broadcast(G[r * kTile + j]), own[r] - other);
          gained[r] += term;
          lost -= term;
        }
        Packets::store(theirs + j * width, lost);
      }
      for (Index r = 0; r < kRows; ++r) {
        double* out = &sums(tile.row + i + r, k);
        Packets::store(out, Packets::load(out) + gained[r]);
      }
    }
  }
}

/// sumsᵢ += Σⱼ Gᵢⱼ [Sᵢ = Sⱼ], where the column of ones gives Σⱼ Gᵢⱼ.
void add_matches(const PlacedTile& tile, const Matrix& S, Matrix& sums) {
  for (Index k = 0; k < S.cols(); k += kLanes) {
    for (Index i = 0; i < tile.rows; i += kRows) {
      Packets::Type own[kRows];
      Packets::Type gained[kRows];
      for (Index r = 0; r < kRows; ++r) {
        own[r] = Packets::load(&S(tile.row + i + r, k));
        gained[r] = Packets::load(&sums(tile.row + i + r, k));
      }
      const double* others = &S(tile.col, k);
      const double* G = tile.G + i * kTile;
      for (Index j = 0; j < tile.columns_of(i); ++j) {
        const Packets::Type other = Packets::load(others + j * S.cols());
#pragma GCC unroll 4
        for (Index r = 0; r < kRows; ++r) {
          gained[r] += Packets::where_equal(Packets::broadcast(G[r * kTile + j]), own[r], other);
        }
      }
      for (Index r = 0; r < kRows; ++r) Packets::store(&sums(tile.row + i + r, k), gained[r]);
    }
  }
}

/// Turns a space's sums over one triangle into the gradient by its scales, and by the features.
Vector finish(const Space& space, const Matrix& S, const Matrix& sums, Matrix& by_features) {
  const Index features = std::ssize(space.features);
  Vector by_scales = Vector::Zero(features);
  for (Index i = 0; i < S.rows(); ++i) {
    const double total = sums(i, features);
    for (Index k = 0; k < features; ++k) {
      if (compares_codes(space.metric)) {
        const double counted = space.metric == Metric::matches ? sums(i, k) : total - sums(i, k);
        by_scales[k] += scale_of(space, k) * counted;
        continue;
      }
      const bool squares = space.metric == Metric::squared_euclidean;
      const double slope = squares ? 2 * (total * S(i, k) - sums(i, k)) : sums(i, k);
      by_scales[k] += S(i, k) * slope;
      if (i < by_features.rows()) by_features(i, space.features[k]) += scale_of(space, k) * slope;
    }
  }
  return by_scales;
}

/// Both triangles of a symmetric matrix as one: twice the entries below the diagonal, and none
/// above.
void fold_triangles(double* tile, bool diagonal) {
  Eigen::Map<Matrix> W(tile, kTile, kTile);
  W *= 2;
  for (Index i = 0; i < kTile && diagonal; ++i) {
    W(i, i) /= 2;
    W.row(i).tail(kTile - i - 1).setZero();
  }
}

/// out += G · ∂metric(x, z)/∂x, where `gains` has each column's scale to the metric's own degree.
void add_metric_slope(Metric metric, const Vector& gains, double G, const double* x,
                      const double* z, double* out) {
  const auto add = [&, gain = gains.data()](auto slope) {
#pragma omp simd
    for (Index k = 0; k < gains.size(); ++k) out[k] += G * gain[k] * slope(x[k], z[k]);
  };
  if (metric == Metric::dot) {
    add([](double, double b) { return b; });
  } else if (metric == Metric::squared_euclidean) {
    add([](double a, double b) { return 2 * (a - b); });
  } else if (metric == Metric::manhattan) {
    add([](double a, double b) { return (a > b ? 1.0 : 0.0) - (a < b ? 1.0 : 0.0); });
  }
}

}  // namespace

KernelGradient kernel_gradient(const Gram& gram, const Ties& ties, const MatrixView& Z,
                               const LowerTiles& W, bool by_features) {
  const auto factors = factors_of(gram.kernel());
  const Index count = std::ssize(factors);
  std::vector<Matrix> rows(count);  // empty for the spaces that need no sums
  for (Index f = 0; f < count; ++f) {
    const Space& space = factors[f]->space;
    const bool needed = space.metric != Metric::table && (by_features || !space.scales.empty());
    if (ties[f] == f && needed) rows[f] = scaled_rows(space, Z);
  }

  struct Part {
    ProfileGradient profiles;
    std::vector<Matrix> sums;
  };
  const auto tiles = lower_tiles(gram.panels());
  std::vector<Part> parts(std::clamp<Index>(std::ssize(tiles) / kTilesInPart, 1, kMostParts));
  const double flops = volume(Z.rows(), Z.rows(), gram.entry_flops() + volume(Z.rows()));
  parallel_for(std::ssize(parts), flops, [&](Index number, int) {
    thread_local TileSlopes slopes;
    thread_local const Buffer<double> weights(kTileSize);
    Part& part = parts[number];
    part.profiles = zero_gradient(gram.kernel(), count);
    for (const Matrix& S : rows) part.sums.emplace_back(Matrix::Zero(S.rows(), S.cols()));
    for (Index item = number; item < std::ssize(tiles); item += std::ssize(parts)) {
      const auto [row, col] = tiles[item];
      const Index height = panel_rows(Z.rows(), row);
      W(row, col, weights.data());
      fold_triangles(weights.data(), row == col);
      slopes.compute(gram, ties, gram.centers(), row * kTile, height, col, weights.data(),
                     part.profiles);
      for (Index f = 0; f < count; ++f) {
        if (rows[f].size() == 0) continue;
        const Metric metric = factors[f]->space.metric;
        const auto add = compares_codes(metric)        ? add_matches
                         : metric == Metric::manhattan ? add_signs
                                                       : add_products;
        add({slopes.by_metric(f), row * kTile, height, col * kTile, panel_rows(Z.rows(), col)},
            rows[f], part.sums[f]);
      }
    }
  });

  Part& total = parts[0];
  for (const Part& part : std::span(parts).subspan(1)) {
    total.profiles.weights += part.profiles.weights;
    total.profiles.gammas += part.profiles.gammas;
    total.profiles.coef0s += part.profiles.coef0s;
    for (Index f = 0; f < count; ++f) total.sums[f] += part.sums[f];
  }
  KernelGradient result{total.profiles, {}, Matrix::Zero(by_features ? Z.rows() : 0, Z.cols())};
  for (Index f = 0; f < count; ++f) {
    const Space& space = factors[f]->space;
    result.scales.push_back(
        finish(space, rows[f], total.sums[f], result.features).head(std::ssize(space.scales)));
  }
  return result;
}

Matrix expansion_gradient(const Gram& gram, const MatrixView& Z, const MatrixView& coef,
                          const MatrixView& X) {
  require(Z.rows() == gram.size() && coef.rows() == Z.rows() && Z.cols() == X.cols(),
          "The centres, their coefficients and the rows do not fit together.");
  const auto factors = factors_of(gram.kernel());
  Ties ties;
  std::vector<Vector> gains;
  for (const Factor* factor : factors) {
    const Space& space = factor->space;
    ties.push_back(std::ranges::find(factors, space, &Factor::space) - factors.begin());
    Vector& own = gains.emplace_back(Vector::Zero(X.cols()));
    for (Index k = 0; k < std::ssize(space.features); ++k) {
      const double scale = scale_of(space, k);
      own[space.features[k]] += space.metric == Metric::manhattan ? scale : scale * scale;
    }
  }
  const Index outputs = coef.cols();
  const Index width = round_up(X.cols(), kLanes);
  Matrix result = Matrix::Zero(X.rows() * outputs, width);
  const double flops = volume(X.size(), Z.rows(), 4 + 2 * outputs);
  parallel_ranges(outputs > 0 ? X.rows() : 0, kTile / 4, flops, [&](Index first, Index count) {
    thread_local TileSlopes slopes;
    const Gram::Rows rows = gram.pack(X.middleRows(first, count));
    const Vector ones = Vector::Ones(count * kTile);
    ProfileGradient unused = zero_gradient(gram.kernel(), std::ssize(factors));
    Matrix by_x(kTile, width);  // ∂k(x, zⱼ)/∂x for a panel of centres
    for (Index panel = 0; panel < gram.panels(); ++panel) {
      slopes.compute(gram, ties, rows, 0, count, panel, ones.data(), unused);
      const Index centers = panel_rows(Z.rows(), panel);
      for (Index i = 0; i < count; ++i) {
        by_x.setZero();
        for (Index f = 0; f < std::ssize(factors); ++f) {
          const double* G = slopes.by_metric(f) + i * kTile;
          for (Index j = 0; j < centers && ties[f] == f; ++j) {
            add_metric_slope(factors[f]->space.metric, gains[f], G[j], &X.coeffRef(first + i, 0),
                             &Z.coeffRef(panel * kTile + j, 0), &by_x(j, 0));
          }
        }
        simd::multiply_add<double>({&coef.coeffRef(panel * kTile, 0), 1, coef.outerStride()},
                                   by_x.data(), width, outputs, centers, width,
                                   &result((first + i) * outputs, 0), width);
      }
    }
  });
  return result.leftCols(X.cols());
}

}  // namespace mtritc::gp
