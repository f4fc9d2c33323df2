#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/data/calibration.hpp"
#include "proto/api/overview.hpp"
#include "proto/readings/vocabulary.hpp"
#include "server/store/erased.hpp"
#include "server/store/full_days.hpp"
#include "server/store/guarded.hpp"

namespace crowdcal {

// One version of a campaign's settings.
struct Setup {
  explicit Setup(Settings given) : settings(std::move(given)), vocabulary(settings) {}

  Settings settings;
  Vocabulary vocabulary;
};

// What one run made of one quantity.
struct QuantityResult {
  std::int64_t run = 0;
  std::int64_t computed_at_ms = 0;
  std::unordered_map<std::string, Calibration> by_sensor;
};

using ResultsByQuantity = std::map<std::string, std::shared_ptr<const QuantityResult>>;

struct CachedAnswer {
  std::string body;  // Empty until somebody asks.
  std::string etag;
};

// What a sensor's own token has used of one UTC day's allowances.
struct DailyUse {
  std::int64_t day = 0;
  std::size_t rows = 0;
  std::int64_t erasures = 0;
};

struct Member {
  std::int64_t id = 0;
  std::shared_ptr<const Sensor> sensor;
  Origin origin = Origin::kEnrolled;
  Activity activity;
  bool is_activity_saved = true;
  std::array<CachedAnswer, 2> calibration_answers;  // For others, and for the admin.
  std::set<std::string> value_names;
  std::set<std::string> operators_value_names;  // Those of them that came from the admin or a gateway.
  std::size_t unmerged_rows = 0;                // Of what its own token has sent.
  DailyUse use;                                 // Saved with the activity.

  // For changing it.
  DailyUse& use_today();
};

// All that requests need of a campaign, so that the busy ones never wait for the database. But for activity, which is
// saved now and then, it changes only on the writer's thread, after the commit that it mirrors.
struct CampaignState {
  std::shared_ptr<const Setup> setup;
  std::unordered_map<std::string, Member> members;
  std::set<std::string> value_names;  // Of all members.
  std::set<std::string> operators_value_names;
  ResultsByQuantity results;  // The last good one of each quantity.
  std::shared_ptr<const ErasedSpans> erased = std::make_shared<ErasedSpans>();
  std::shared_ptr<const FullDays> full_days = std::make_shared<FullDays>();

  std::map<std::string, Activity> unknown_senders;

  std::int64_t edits = 0;
  std::int64_t last_upload = 0;
  std::size_t backlog_bytes = 0;  // Of uploads not yet merged.
  std::int64_t backlog_since_ms = 0;

  int unfinished_runs = 0;
  std::int64_t last_run_ms = 0;  // When it started, or else when the campaign was made.
  std::int64_t calibrated_revision = 0;

  // Grows with every change that could change a run's result.
  std::int64_t revision() const { return edits + last_upload; }
  Member* find(const std::string& sensor);
  void forget_cached_answers();
  void add_value_name(Member& member, const std::string& name, bool is_operators);
};

struct Campaign {
  Campaign(std::int64_t campaign_id, std::string campaign_name) : id(campaign_id), name(std::move(campaign_name)) {}

  const std::int64_t id;
  const std::string name;
  Guarded<CampaignState> state;
  // Held by whatever copies stored data and writes it back later, so that it cannot bring back what was erased.
  std::mutex rewriting;
};

// A campaign at one moment, to work on without its lock.
struct CampaignSnapshot {
  struct Entry {
    std::int64_t id = 0;
    std::shared_ptr<const Sensor> sensor;
  };

  std::int64_t campaign_id = 0;
  std::int64_t revision = 0;
  std::shared_ptr<const Setup> setup;
  std::vector<Entry> sensors;            // By name.
  std::vector<std::string> value_names;  // Of these sensors, as the settings spell them.
  // Names that were stored before the settings spelt them another way, such as PM25 for pm25.
  std::map<std::string, std::string> respellings;
  ResultsByQuantity results;

  std::vector<Sensor> copy_sensors() const;
};

// With every sensor, or only the one named, if the campaign has it.
CampaignSnapshot snapshot_of(Campaign& campaign, const std::optional<std::string>& only_sensor = {});

// The calibration that applies to a sensor: a run's, or else the prior one.
class AppliedCalibration {
 public:
  AppliedCalibration(const ResultsByQuantity& results, const Sensor& sensor, const QuantitySettings& quantity);

  const Calibration& get() const { return found_ != nullptr ? *found_ : *prior_; }
  // Null for the prior one.
  const QuantityResult* result() const { return result_; }

 private:
  const QuantityResult* result_ = nullptr;
  const Calibration* found_ = nullptr;
  std::optional<Calibration> prior_;
};

}  // namespace crowdcal
