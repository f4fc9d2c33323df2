#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/privacy/publish.hpp"
#include "core/support/result.hpp"
#include "proto/export.hpp"

namespace crowdcal {

// Every key has a default. A value that would weaken the rules past their floor is refused.
Result<PublicRules> decode_public_rules(std::string_view text);
std::string encode_public_rules(const PublicRules& rules);

// For each quantity, the days that have cells, ascending.
using PublicDays = std::map<std::string, std::vector<std::int64_t>>;

std::string encode_public_index(const PublicRules& rules, std::span<const QuantitySettings> quantities,
                                const PublicDays& days);

// What a volunteer needs to know of the campaign and of their own part in the public feed.
struct Participation {
  std::span<const QuantitySettings> quantities;
  std::optional<PublicRules> rules;  // Absent while the feed is off.
  bool approved = false;
  bool fixed = false;
  bool shown_alone = false;
};

std::string encode_participation(const Participation& participation);

// Writes the feed a few cells at a time. Every call appends to `out`.
class PublicWriter {
 public:
  explicit PublicWriter(ExportFormat format) : format_(format) {}

  void begin(std::string& out) const;
  void write(std::string& out, const QuantitySettings& quantity, std::span<const PublicCell> cells);
  void end(std::string& out) const;

 private:
  ExportFormat format_;
  bool has_cells_ = false;
};

}  // namespace crowdcal
