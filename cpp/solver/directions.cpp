#include "solver/directions.hpp"

#include <algorithm>

#include "common/random.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

// The Krylov space has at least this many blocks and this many columns. That ranks directions well
// enough, and the alternation corrects the rest.
constexpr Index kLeastBlocks = 3;
constexpr Index kLeastColumns = 64;

// Where G has run out of range, this little noise supplies new directions.
constexpr double kNoise = 1e-10;

Matrix solve_at(const Reduced& problem, double ridge, const Matrix& right) {
  return problem.H.solve(Vector::Constant(right.cols(), ridge), right);
}

/// An orthonormal basis of G's block Krylov space from a random start, orthogonal to U.
Matrix krylov_space(const Reduced& problem, const Matrix& U, double ridge, Index width,
                    Index blocks) {
  Random random(0);  // NOLINT(bugprone-random-generator-seed): the answer must not vary by run
  Matrix basis(U.rows(), U.cols() + blocks * width);
  basis.leftCols(U.cols()) = U.colwise().normalized();
  Matrix block = random_matrix(U.rows(), width, random);
  for (Index done = U.cols(); done < basis.cols(); done += width) {
    block = inner(problem.R, solve_at(problem, ridge, product(problem.R, block)));
    const double size = std::max(block.cwiseAbs().maxCoeff(), 1e-300);
    block = block / size + kNoise * random_matrix(U.rows(), width, random);
    for (int pass = 0; pass < 2; ++pass) {
      add_product(block, basis.leftCols(done), -inner(basis.leftCols(done), block));
      block = thin_qr(block).Q;
    }
    basis.middleCols(done, width) = block;
  }
  return basis.rightCols(blocks * width);
}

}  // namespace

Matrix leading_directions(const Reduced& problem, const Matrix& U, double ridge, Index count) {
  const Index blocks = std::max(kLeastBlocks, kLeastColumns / count);
  const Matrix space = U.rows() - U.cols() > blocks * count
                           ? krylov_space(problem, U, ridge, count, blocks)
                           : orthogonal_complement(U);
  const Matrix R = product(problem.R, space);
  const Matrix turn = symmetric_eigen(inner(R, solve_at(problem, ridge, R))).vectors;
  return product(space, turn.leftCols(std::min(count, turn.cols())));
}

}  // namespace mtritc
