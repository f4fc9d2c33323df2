#include "core/calibration/engine/block_diagonal.hpp"

#include <Eigen/Cholesky>

namespace crowdcal {

BlockDiagonal::BlockDiagonal(std::span<const std::uint32_t> block_start) {
  std::size_t entries = 0;
  rows_.reserve(2 * block_start.back());
  for (std::size_t block = 0; block + 1 < block_start.size(); ++block) {
    const std::uint32_t size = 2 * (block_start[block + 1] - block_start[block]);
    for (std::uint32_t row = 0; row < size; ++row, entries += size)
      rows_.push_back({2 * block_start[block], size, entries});
  }
  entries_.resize(entries);
}

BlockDiagonal& BlockDiagonal::operator+=(const BlockDiagonal& other) {
  for (std::size_t index = 0; index < entries_.size(); ++index) entries_[index] += other.entries_[index];
  return *this;
}

double BlockDiagonal::between(std::span<const Problem::Term> a, std::span<const Problem::Term> b) const {
  double sum = 0;
  for (const Problem::Term& left : a) {
    for (const Problem::Term& right : b) {
      if (same_block(left.index, right.index)) sum += left.share * right.share * at(left.index, right.index);
    }
  }
  return sum;
}

void BlockDiagonal::invert(const std::vector<char>& is_free) {
  Eigen::LLT<Eigen::MatrixXd> factor;
  for (std::size_t first = 0; first < rows_.size(); first += rows_[first].size) {
    const Eigen::Index size = rows_[first].size;
    Eigen::Map<Eigen::MatrixXd> block(&entries_[rows_[first].entry], size, size);
    const auto isolate_held = [&](double diagonal) {
      for (Eigen::Index row = 0; row < size; ++row) {
        if (is_free[first + row] != 0) continue;
        block.row(row).setZero();
        block.col(row).setZero();
        block(row, row) = diagonal;
      }
    };
    isolate_held(1);
    const double determinant = size == 2 ? block(0, 0) * block(1, 1) - block(0, 1) * block(1, 0) : 0;
    if (determinant > 0) {  // Most blocks are one node, and the general route costs many times more.
      std::swap(block(0, 0), block(1, 1));
      block(0, 1) = block(1, 0) = -block(0, 1);
      block /= determinant;
    } else if (factor.compute(block).info() == Eigen::Success) {
      block.setIdentity();
      factor.solveInPlace(block);
    } else {
      block = Eigen::VectorXd(block.diagonal().cwiseInverse()).asDiagonal();
    }
    isolate_held(0);
  }
}

}  // namespace crowdcal
