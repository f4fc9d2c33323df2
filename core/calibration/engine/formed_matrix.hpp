#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/calibration/engine/problem.hpp"
#include "core/support/parallel.hpp"

namespace crowdcal {

// Which nodes share a cell. It holds for every point of a problem, and for any weights.
struct Pattern {
  struct Pair {
    std::uint32_t low = 0;
    std::uint32_t high = 0;
  };

  explicit Pattern(const Problem& problem);

  // How many pairs of terms share a cell, each term with itself included: the work of forming the matrix.
  static double meetings_in(const Problem& problem);

  std::vector<Pair> pairs;                // Distinct, by their low node.
  std::vector<std::uint32_t> own_pair;    // Of each node with itself.
  std::vector<std::uint32_t> pair_of;     // For each two terms of a cell, in the order of the cells.
  std::vector<std::uint32_t> cell_start;  // Into `pair_of`.
};

// The observations' part of the normal equations' H, as M + M' for a sparse M of 2 x 2 blocks. Where the same nodes
// meet again and again, a product with it costs a fraction of a pass over the observations.
class FormedMatrix {
 public:
  // Rows are the low node's offset and gain, columns the high node's.
  struct alignas(32) Block {
    std::array<double, 4> entries{};

    void operator+=(const Block& other) {
      for (std::size_t index = 0; index < 4; ++index) entries[index] += other.entries[index];
    }
  };

  FormedMatrix(const Problem& problem, const Evaluation& at, std::shared_ptr<const Pattern> pattern, unsigned threads);

  // Calls visit(row, column, value) for each entry of M.
  template <class Visitor>
  void for_each_entry(Visitor visit) const {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const auto [low, high] = pattern_->pairs[index];
      for (std::uint32_t entry = 0; entry < 4; ++entry)
        visit(2 * low + entry / 2, 2 * high + entry % 2, blocks_[index].entries[entry]);
    }
  }

  template <class Value>
  std::vector<Value> times(const std::vector<Value>& in, unsigned threads) const {
    return Ranges(blocks_.size(), std::min(blocks_.size() / 40'000, blocks_.size() / (5 * in.size())))
        .sum(threads, [&](std::size_t first, std::size_t last) {
          std::vector<Value> sums(in.size(), Value::Zero());
          const Pattern::Pair* const pairs = pattern_->pairs.data();
          for (std::size_t index = first; index < last;) {
            const std::size_t low = pairs[index].low;
            const std::array own{in[2 * low], in[2 * low + 1]};  // Copies, which no store can change.
            Value to_offset = Value::Zero();
            Value to_gain = Value::Zero();
            for (; index < last && pairs[index].low == low; ++index) {
              const std::size_t high = pairs[index].high;
              const auto [a, b, c, d] = blocks_[index].entries;
              to_offset += a * in[2 * high] + b * in[2 * high + 1];
              to_gain += c * in[2 * high] + d * in[2 * high + 1];
              sums[2 * high] += a * own[0] + c * own[1];
              sums[2 * high + 1] += b * own[0] + d * own[1];
            }
            sums[2 * low] += to_offset;
            sums[2 * low + 1] += to_gain;
          }
          return sums;
        });
  }

 private:
  std::shared_ptr<const Pattern> pattern_;
  std::vector<Block> blocks_;  // For each of the pattern's pairs.
};

}  // namespace crowdcal
