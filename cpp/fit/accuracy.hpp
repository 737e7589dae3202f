// What the iterative solvers share: a fit as ridge systems, and how far their residuals leave its
// predictions from those of the exact minimum. Errors are in units of the tolerance.
#pragma once

#include "bases/subspace.hpp"
#include "fit/path.hpp"

namespace mtritc {

/// An iteration aims at this error, which leaves the rest of the tolerance to rounding.
constexpr double kErrorGoal = 0.9;

/// Rounding is spread over all directions, so it harms predictions less than a residual as large.
constexpr double kRoundingHarm = 0.5;

/// A ridge that a wrong norm has moved changes that norm in turn, which about doubles the move, and
/// the worst prediction moves further still. On real data it was 1 to 4 times the first move.
constexpr double kImbalanceHarm = 3;

/// A column of U of length t is the system of its direction at the ridge λ1/t², and B's column is
/// that system's solution over t.
RidgeSystems systems_of(const Matrix& U, const Penalty& penalty);

/// A fit for each penalty from the reduced problem, but with no B yet.
std::vector<Fit> fit_structures(const Path& path, const Reduced& problem,
                                const std::optional<Guess>& guess = {});

/// Sets every fit's B. `solutions` is given the systems of several fits at once, so that a pass
/// over the basis serves them all.
void set_coefficients(const Path& path, std::vector<Fit>& fits,
                      const std::function<Matrix(const RidgeSystems&)>& solutions);

/// The largest error of a prediction at a new point that the residuals of `systems` leave.
/// `gram` has their inner products under M⁻¹.
double prediction_error(const Path& path, const RidgeSystems& systems, const MatrixView& gram);

/// A fit's error under the exact K.
struct Verified {
  Matrix images;    ///< of its systems' solutions
  double rounding;  ///< the error that the solver did not see
  bool accurate;
  bool biased;  ///< the ridges were learned from norms that are too far from the exact ones
};

/// Checks the weakest penalty's fit, which is from `problem`. The solver takes its error to be
/// `unfinished`, and the images of its systems' solutions to be `images`. Those are computed again
/// unless a sample of their rows is right.
Verified verify(const Path& path, const Reduced& problem, Fit& fit, double unfinished,
                Matrix images);

}  // namespace mtritc
