#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "core/field/atlas.hpp"

namespace crowdcal {

// The matrix X of Dorffer et al., "Informed Nonnegative Matrix Factorization Methods for Mobile Sensor Network
// Calibration" (2017), whose equation numbers this folder cites. It has a row for each cell of each scene and a column
// for each sensor, and X = G F where G = [1, levels] and F holds the offsets and gains. The references' column is
// kept apart, as the levels that are known.
struct SensedMatrix {
  struct Entry {
    std::uint32_t column = 0;
    double value = 0;
  };

  std::vector<double> weights;  // For each column, the square of the confidence in it (6).
  std::vector<Entry> entries;
  std::vector<std::uint32_t> row_start = {0};
  std::vector<double> known;  // For each row; missing where no reference measured.
  std::vector<std::uint32_t> scene_start = {0};
  std::shared_ptr<const AtomTable> dictionary;  // Null if there is none.
  std::vector<std::uint32_t> dictionary_rows;   // For each row.

  std::uint32_t rows() const { return known.size(); }
  std::uint32_t columns() const { return weights.size(); }
  std::uint32_t scenes() const { return scene_start.size() - 1; }
  std::span<const Entry> row(std::size_t index) const {
    return {entries.data() + row_start[index], entries.data() + row_start[index + 1]};
  }
  auto rows_of(std::size_t scene) const { return std::views::iota(scene_start[scene], scene_start[scene + 1]); }
  bool is_known(std::size_t index) const { return !std::isnan(known[index]); }
  bool is_rendezvous(std::size_t index) const { return row(index).size() + (is_known(index) ? 1 : 0) >= 2; }
  bool is_covered(std::size_t index) const { return dictionary_rows[index] != AtomTable::kNoRow; }
  std::span<const double> atoms_at(std::size_t index) const { return dictionary->row(dictionary_rows[index]); }

  // Makes a row of the entries added since the last one.
  void close_row(double known_level, std::uint32_t dictionary_row = AtomTable::kNoRow) {
    row_start.push_back(entries.size());
    known.push_back(known_level);
    dictionary_rows.push_back(dictionary_row);
  }
  void close_scene() { scene_start.push_back(rows()); }
};

struct ColumnEntry {
  std::uint32_t row = 0;
  double value = 0;
};

// Each column's entries in the rendezvous.
std::vector<std::vector<ColumnEntry>> rendezvous_by_column(const SensedMatrix& matrix);

// What a method is told beside the readings. A weight of 0 leaves its term out.
struct Priors {
  std::optional<Line> datasheet;
  double mu = 0;      // The weight of the datasheet as the sensors' mean (24).
  double lambda = 0;  // The weight of the dictionary (29).
  std::size_t atoms = 0;
  bool unit_gain = false;  // Only offsets are unknown.
};

// What a method can say of one column, from best to worst. It is at odds if it does not rise and fall with the rest.
enum class Verdict { kAbsolute, kInferred, kRelative, kUndetermined, kAtOdds };

struct Factors {
  std::vector<Line> lines;     // For each column.
  std::vector<double> levels;  // For each row; missing where nothing tells.
};

struct MatrixFit : Factors {
  std::vector<Verdict> verdicts;  // For each column.
  bool converged = true;
};

// The line on which a group without a reference is centred: the datasheet's, or else raw = true.
Line nominal_line(const Priors& priors);
// A line of the right order of magnitude for every sensor, with a positive gain.
Line rough_line(const SensedMatrix& matrix, const Priors& priors);
// The best guess for a sensor of which nothing is known: the datasheet, or else the median of the absolute sensors.
Line typical_line(const MatrixFit& fit, const Priors& priors);
// Gives that line to each undetermined column.
void guess_undetermined(MatrixFit& fit, const Priors& priors);

// Changes the scale that `members` share, so that their mean gain is the target's. They then read as before at the
// level `pivot`, or without one, their mean offset is the target's too.
void rescale(std::span<const std::uint32_t> members, Line target, std::optional<double> pivot,
             std::vector<Line>& lines);

}  // namespace crowdcal
