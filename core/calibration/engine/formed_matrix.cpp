#include "core/calibration/engine/formed_matrix.hpp"

#include <algorithm>
#include <numeric>

namespace crowdcal {
namespace {

constexpr std::size_t kAhead = 16;  // Pairs whose blocks are being fetched.

std::span<const Problem::Term> terms_in(const Problem& problem, std::size_t cell) {
  return {problem.terms.data() + problem.term_start[problem.cell_start[cell]],
          problem.terms.data() + problem.term_start[problem.cell_start[cell + 1]]};
}

}  // namespace

double Pattern::meetings_in(const Problem& problem) {
  double meetings = 0;
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    const auto terms = static_cast<double>(terms_in(problem, cell).size());
    meetings += terms * (terms + 1) / 2;
  }
  return meetings;
}

// It goes node by node, since one small table then numbers all of a node's partners.
Pattern::Pattern(const Problem& problem) {
  const auto for_each_meeting = [&](auto visit) {
    for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
      const std::span<const Problem::Term> terms = terms_in(problem, cell);
      for (std::size_t a = 0; a < terms.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b)
          visit(std::min(terms[a].index, terms[b].index), std::max(terms[a].index, terms[b].index));
      }
    }
  };
  const std::uint32_t nodes = problem.block_start.back();
  std::vector<std::uint32_t> next(nodes + 1);
  for_each_meeting([&](std::uint32_t low, std::uint32_t /*high*/) { ++next[low]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});
  const std::vector<std::uint32_t> start = next;
  std::vector<std::uint32_t> partners(start.back());  // By the low node. Each is then replaced by its pair.
  for_each_meeting([&](std::uint32_t low, std::uint32_t high) { partners[next[low]++] = high; });

  std::vector<std::int64_t> pair_with(nodes, -1);
  for (std::uint32_t low = 0; low < nodes; ++low) {
    const std::int64_t first = pair_with[low] = own_pair.emplace_back(pairs.size());
    pairs.push_back({low, low});
    for (std::uint32_t& partner : std::span(partners).subspan(start[low], start[low + 1] - start[low])) {
      if (pair_with[partner] < first) {
        pair_with[partner] = std::ssize(pairs);
        pairs.push_back({low, partner});
      }
      partner = pair_with[partner];
    }
  }
  next = start;
  pair_of.reserve(partners.size() + kAhead);
  for_each_meeting([&](std::uint32_t low, std::uint32_t /*high*/) { pair_of.push_back(partners[next[low]++]); });
  pair_of.resize(partners.size() + kAhead);
  cell_start.reserve(problem.cells() + 1);
  cell_start.push_back(0);
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    const std::size_t terms = terms_in(problem, cell).size();
    cell_start.push_back(cell_start.back() + terms * (terms - 1) / 2);
  }
}

// A cell adds  sum over observations of w j j'  less  v u u',  with j = share * (1, gain slope) for each term,
// u = w g j, and v the level's variance.
FormedMatrix::FormedMatrix(const Problem& problem, const Evaluation& at, std::shared_ptr<const Pattern> pattern,
                           unsigned threads)
    : pattern_(std::move(pattern)) {
  struct Part {
    std::uint32_t node;
    std::uint32_t observation;
    double offset;  // j
    double gain;
    double pull;  // w g
  };
  const std::size_t count = pattern_->pairs.size();
  blocks_ = Ranges(problem.cells(), std::max<std::size_t>(problem.terms.size() / (4 * count + 1), 2))
                .sum(threads, [&](std::size_t first_cell, std::size_t last_cell) {
                  std::vector<Block> blocks(count);
                  std::vector<Part> parts;
                  const auto add = [sum = blocks.data()](std::uint32_t pair, const Part& low, const Part& high,
                                                         double weight) {
                    sum[pair] += {{weight * low.offset * high.offset, weight * low.offset * high.gain,
                                   weight * low.gain * high.offset, weight * low.gain * high.gain}};
                  };
                  const std::uint32_t* pair = pattern_->pair_of.data() + pattern_->cell_start[first_cell];
                  for (std::size_t cell = first_cell; cell < last_cell; ++cell) {
                    parts.resize(std::max(parts.size(), terms_in(problem, cell).size()));
                    Part* end = parts.data();
                    const double variance = at.level_variances[cell];
                    for (std::uint32_t k = problem.cell_start[cell]; k < problem.cell_start[cell + 1]; ++k) {
                      const double weight = problem.weights[k];
                      const double slope = Problem::gain_slope(problem.link, at.levels[cell], at.gains[k]);
                      for (const Problem::Term& term : problem.terms_of(k)) {
                        const Part& own = *end = {term.index, k, term.share, term.share * slope, weight * at.gains[k]};
                        add(pattern_->own_pair[own.node], own, own, (weight - variance * own.pull * own.pull) / 2);
                        for (const Part* other = parts.data(); other < end; ++other) {
                          const bool is_low = own.node < other->node;
                          __builtin_prefetch(&blocks[pair[kAhead]]);
                          add(*pair++, *(is_low ? end : other), *(is_low ? other : end),
                              (other->observation == k ? weight : 0) - variance * own.pull * other->pull);
                        }
                        ++end;
                      }
                    }
                  }
                  return blocks;
                });
}

}  // namespace crowdcal
