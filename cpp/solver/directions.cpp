#include "solver/directions.hpp"

#include <algorithm>

#include "common/random.hpp"
#include "linalg/products.hpp"
#include "linalg/small.hpp"

namespace mtritc {
namespace {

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
    // Where G has run out of range, this little noise supplies new directions.
    const double size = std::max(block.cwiseAbs().maxCoeff(), 1e-300);
    block = block / size + 1e-10 * random_matrix(U.rows(), width, random);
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
  const Index blocks = std::max<Index>(3, 64 / count);
  const Matrix space = U.rows() - U.cols() > blocks * count
                           ? krylov_space(problem, U, ridge, count, blocks)
                           : orthogonal_complement(U);
  const Matrix R = product(problem.R, space);
  const Matrix turn = symmetric_eigen(inner(R, solve_at(problem, ridge, R))).vectors;
  return product(space, turn.leftCols(std::min(count, turn.cols())));
}

}  // namespace mtritc
