// What nearly every unit includes. The build parses it once for each instruction set.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <span>

#include "common/matrix.hpp"

// Instantiating Eigen's classes takes longer than parsing them, so the usual ones are done here.
static_assert(sizeof(mtritc::Matrix) + sizeof(mtritc::Vector) + sizeof(Eigen::ArrayXd) +
                  sizeof(mtritc::MatrixView) + sizeof(mtritc::MatrixSlot) +
                  sizeof(Eigen::Map<mtritc::Matrix>) + sizeof(Eigen::Block<mtritc::Matrix>) +
                  sizeof(mtritc::Matrix::RowXpr) + sizeof(mtritc::Matrix::ColXpr) +
                  sizeof(mtritc::Matrix::RowsBlockXpr) + sizeof(mtritc::Matrix::ColsBlockXpr) +
                  sizeof(mtritc::Vector::SegmentReturnType) >
              0);
