#include "core/field/fill.hpp"

#include <algorithm>
#include <array>

namespace crowdcal {
namespace {

constexpr std::size_t kFolds = 3;
constexpr std::size_t kBreadth = 16;

// Codes of the cells outside one fold, or of all cells if there is no such fold.
class Coder {
 public:
  Coder(const AtomTable& table, std::span<const double> peaks, std::span<const SensedCell> cells, std::size_t fold)
      : pursuit_(table.atoms) {
    constexpr double kLeastSeen = 0.25;  // Of an atom's peak.
    std::vector<char> is_seen(table.atoms);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (k % kFolds == fold) continue;
      for (std::size_t atom = 0; atom < table.atoms; ++atom) {
        if (std::abs(table.row(cells[k].row)[atom]) >= kLeastSeen * peaks[atom]) is_seen[atom] = 1;
      }
    }
    std::vector<double> row(table.atoms);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (k % kFolds == fold) continue;
      std::ranges::transform(table.row(cells[k].row), is_seen, row.begin(), std::multiplies());
      pursuit_.add_row(row);
      target_.push_back(cells[k].value);
    }
  }

  Code code(std::size_t atoms, std::size_t breadth) { return pursuit_.search(target_, atoms, breadth); }

 private:
  Pursuit pursuit_;
  std::vector<double> target_;
};

std::size_t choose_atoms(const AtomTable& table, std::span<const double> peaks, std::span<const SensedCell> cells) {
  constexpr std::array<std::size_t, 6> kCounts = {1, 2, 3, 4, 6, 8};
  constexpr std::size_t kLeastCellsPerAtom = 4;
  constexpr double kClearlyLess = 0.9;
  std::vector<Coder> coders;
  coders.reserve(kFolds);
  for (std::size_t fold = 0; fold < kFolds; ++fold) coders.emplace_back(table, peaks, cells, fold);
  std::size_t best = 1;
  double least = kInfinity;
  for (const std::size_t count : kCounts) {
    if (count * kLeastCellsPerAtom > cells.size() || count > best + 2) break;
    double error = 0;
    for (std::size_t fold = 0; fold < kFolds; ++fold) {
      const Code code = coders[fold].code(count, count == 2 ? kBreadth : 1);
      for (std::size_t k = fold; k < cells.size(); k += kFolds) {
        error += std::abs(code.at(table.row(cells[k].row)) - cells[k].value);
      }
    }
    if (error < kClearlyLess * least) std::tie(best, least) = std::pair(count, error);
  }
  return best;
}

}  // namespace

Code code_for_filling(const AtomTable& table, std::span<const double> peaks, std::span<const SensedCell> cells,
                      std::optional<int> atoms) {
  // With fewer than two cells for each atom, many codes fit the visits and they differ wildly elsewhere.
  const std::size_t most = std::max<std::size_t>(cells.size() / 2, 1);
  const std::size_t count = atoms ? std::min<std::size_t>(*atoms, most) : choose_atoms(table, peaks, cells);
  return Coder(table, peaks, cells, kFolds).code(count, count == 2 ? 4 * kBreadth : kBreadth);
}

}  // namespace crowdcal
