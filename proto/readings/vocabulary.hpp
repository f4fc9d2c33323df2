#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "core/data/settings.hpp"

namespace crowdcal {

enum class FieldKind { kSensor, kTime, kLat, kLon, kValue };

// The names that a campaign knows, with their aliases. Build it once for each version of the settings.
class Vocabulary {
 public:
  struct Meaning {
    FieldKind kind = FieldKind::kValue;
    std::string name;  // As it is stored.
    int rank = 0;      // Among several fields that could hold the sensor, time or position, the lowest does.
  };

  explicit Vocabulary(const Settings& settings = {});

  // Matches in any letter case. Null for a name that the campaign does not know.
  const Meaning* find(std::string_view name) const;

  static const Vocabulary& or_default(const Vocabulary* vocabulary);

  // The ranks of a name itself, of the campaign's aliases for it, and of the first of its usual spellings.
  static constexpr int kOwnName = 0;
  static constexpr int kAlias = 1;
  static constexpr int kUsual = 2;

 private:
  std::unordered_map<std::string, Meaning> meanings_;
};

}  // namespace crowdcal
