#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/engine/problem.hpp"

namespace crowdcal {

// A symmetric matrix over a problem's parameters, which is zero outside its blocks.
class BlockDiagonal {
 public:
  explicit BlockDiagonal(std::span<const std::uint32_t> block_start);

  BlockDiagonal() = default;

  std::size_t entries() const { return entries_.size(); }
  BlockDiagonal& operator+=(const BlockDiagonal& other);

  bool same_block(std::size_t a, std::size_t b) const { return rows_[a].first == rows_[b].first; }
  // The two parameters must share a block.
  double& at(std::size_t row, std::size_t column) { return entries_[rows_[row].entry + column - rows_[row].first]; }
  double at(std::size_t row, std::size_t column) const {
    return entries_[rows_[row].entry + column - rows_[row].first];
  }
  // a' M b, for sparse vectors over the parameters.
  double between(std::span<const Problem::Term> a, std::span<const Problem::Term> b) const;

  // Inverts each block over its free parameters. The rows and columns of the others become zero.
  void invert(const std::vector<char>& is_free);

  template <class Value>
  void multiply(const std::vector<Value>& in, std::vector<Value>& out) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const auto [first, size, entry] = rows_[row];
      Value sum = entries_[entry] * in[first];
      for (std::uint32_t column = 1; column < size; ++column) sum += entries_[entry + column] * in[first + column];
      out[row] = sum;
    }
  }

 private:
  struct Row {
    std::uint32_t first;
    std::uint32_t size;
    std::size_t entry;
  };

  std::vector<Row> rows_;
  std::vector<double> entries_;
};

}  // namespace crowdcal
