#include "server/store/sensors.hpp"

#include <utility>

#include "proto/text/time.hpp"
#include "server/store/columns.hpp"
#include "server/store/tokens.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMostUnknownSenders = 100;

Sensor load_sensor(Database& db, std::int64_t id) {
  Query row = db.query("SELECT name, role, role_quantities, averaging_ms, stamp FROM sensor WHERE id = ?", id);
  row.step();
  Sensor sensor{.name = row.text(0),
                .role = enum_at<Role>(row, 1),
                .role_quantities = lines_at(row, 2),
                .averaging_ms = row.integer(3),
                .stamp = enum_at<Stamp>(row, 4)};
  Query fact =
      db.query("SELECT from_ms, lat, lon, model, new_hardware FROM sensor_fact WHERE sensor_id = ? ORDER BY 1", id);
  while (fact.step()) {
    sensor.history.push_back({.from_ms = fact.integer(0), .model = fact.text(3), .new_hardware = fact.integer(4) != 0});
    if (!fact.is_null(1)) sensor.history.back().position = Position{fact.real(1), fact.real(2)};
  }
  return sensor;
}

void save_sensor(Database& db, std::int64_t id, const Sensor& sensor) {
  db.execute("UPDATE sensor SET role = ?, role_quantities = ?, averaging_ms = ?, stamp = ? WHERE id = ?",
             name_of(sensor.role), as_lines(sensor.role_quantities), sensor.averaging_ms, name_of(sensor.stamp), id);
  db.execute("DELETE FROM sensor_fact WHERE sensor_id = ?", id);
  for (const SensorFacts& facts : sensor.history) {
    const Position position = facts.position.value_or(Position{});
    db.execute("INSERT INTO sensor_fact (sensor_id, from_ms, lat, lon, model, new_hardware) VALUES (?, ?, ?, ?, ?, ?)",
               id, facts.from_ms, position.lat, position.lon, facts.model, facts.new_hardware);
  }
}

void load_activity(Database& db, Member& member) {
  Query row = db.query(
      "SELECT last_contact_ms, newest_reading_ms, accepted, rejected, without_fix, rejection_ms, rejection_field, "
      "rejection_message, use_day, rows_sent, erasures FROM activity WHERE sensor_id = ?",
      member.id);
  if (!row.step()) return;
  member.activity = {row.integer(0), row.integer(1), row.integer(2),
                     row.integer(3), row.integer(4), {row.integer(5), row.text(6), row.text(7)}};
  member.use = {row.integer(8), static_cast<std::size_t>(row.integer(9)), row.integer(10)};
}

// One sensor's share of an enrolment, from its entries to what must be mirrored after the commit.
struct Enrolment {
  std::vector<const RosterEntry*> entries;
  Origin origin = Origin::kEnrolled;
  std::optional<NewToken> token;
  std::int64_t id = 0;
  std::shared_ptr<const Sensor> sensor;

  // Returns whether a run would see a difference.
  bool apply(Database& db, std::int64_t campaign_id, std::int64_t now_ms) {
    id = ensure_sensor(db, campaign_id, entries.front()->sensor, origin);
    db.execute("UPDATE sensor SET origin = ? WHERE id = ?", name_of(origin), id);
    const Sensor before = load_sensor(db, id);
    Sensor after = before;
    for (const RosterEntry* entry : entries) apply_entry(*entry, now_ms, after);
    if (after != before) save_sensor(db, id, after);
    if (token) insert_token(db, *token, id);
    sensor = std::make_shared<Sensor>(std::move(after));
    return *sensor != before;
  }

  void mirror(Store& store, Campaign& campaign) const {
    {
      const auto state = campaign.state.lock();
      Member& member = add_member(*state, id, sensor->name, origin);
      member.sensor = sensor;
      member.origin = origin;
      member.calibration_answers = {};
    }
    if (token) activate_token(store, *token);
  }

  SensorSecret secret() const { return {sensor->name, token ? token->secret : ""}; }
};

}  // namespace

std::vector<SensorSecret> enrol(Store& store, Campaign& campaign, std::span<const RosterEntry> roster,
                                bool issue_tokens) {
  std::vector<Enrolment> enrolments;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const RosterEntry& entry : roster) {
    const auto [place, is_first] = places.emplace(entry.sensor, enrolments.size());
    if (is_first) enrolments.emplace_back();
    if (is_first && issue_tokens) enrolments.back().token.emplace(sensor_token(campaign, entry.sensor));
    enrolments[place->second].entries.push_back(&entry);
  }

  const std::int64_t now_ms = wall_clock_ms();
  bool changed = false;
  const auto apply = [&](Database& db) {
    changed = false;
    for (Enrolment& enrolment : enrolments) changed |= enrolment.apply(db, campaign.id, now_ms);
    if (changed) count_edit(db, campaign);
  };
  store.writer().write(apply, [&] {
    for (const Enrolment& enrolment : enrolments) enrolment.mirror(store, campaign);
    if (changed) ++campaign.state.lock()->edits;
  });

  std::vector<SensorSecret> secrets(enrolments.size());
  std::ranges::transform(enrolments, secrets.begin(), &Enrolment::secret);
  return secrets;
}

std::optional<SensorSecret> join(Store& store, Campaign& campaign, const Token& code, const std::string& model) {
  RosterEntry entry;
  if (!model.empty()) entry.model = model;
  Enrolment enrolment{.entries = {&entry}, .origin = Origin::kJoined};
  bool joined = false;
  const auto apply = [&](Database& db) {
    joined = db.execute("UPDATE token SET uses_left = uses_left - 1 WHERE id = ? AND uses_left > 0", code.id) == 1;
    if (!joined) return;
    do {
      entry.sensor = "joined-" + random_hex(4);
    } while (db.integer("SELECT id FROM sensor WHERE campaign_id = ? AND name = ?", campaign.id, entry.sensor));
    enrolment.token.emplace(sensor_token(campaign, entry.sensor));
    enrolment.apply(db, campaign.id, wall_clock_ms());
  };
  store.writer().write(apply, [&] {
    if (joined) enrolment.mirror(store, campaign);
  });
  return joined ? std::optional(enrolment.secret()) : std::nullopt;
}

void note_rejection(Campaign& campaign, const std::string& sensor, std::size_t rows, LastRejection rejection) {
  const auto state = campaign.state.lock();
  Member* member = state->find(sensor);
  auto& unknown = state->unknown_senders;
  if (member != nullptr) {
    member->is_activity_saved = false;
  } else if (unknown.size() >= kMostUnknownSenders && !unknown.contains(sensor)) {
    unknown.erase(std::ranges::min_element(unknown, {}, [](const auto& one) { return one.second.last_contact_ms; }));
  }
  Activity& activity = member != nullptr ? member->activity : unknown[sensor];
  activity.last_contact_ms = rejection.time_ms;
  activity.rejected += rows;
  activity.last_rejection = std::move(rejection);
}

void save_activity(Store& store, Campaign& campaign) {
  const std::lock_guard rewriting(campaign.rewriting);
  std::vector<std::tuple<std::int64_t, Activity, DailyUse>> unsaved;
  {
    const auto state = campaign.state.lock();
    for (auto& [name, member] : state->members) {
      if (!std::exchange(member.is_activity_saved, true)) unsaved.emplace_back(member.id, member.activity, member.use);
    }
  }
  if (unsaved.empty()) return;
  const auto apply = [&](Database& db) {
    for (const auto& [id, activity, use] : unsaved) {
      const LastRejection& rejection = activity.last_rejection;
      db.execute("REPLACE INTO activity SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM sensor WHERE id = ?",
                 activity.last_contact_ms, activity.newest_reading_ms, activity.accepted, activity.rejected,
                 activity.without_fix, rejection.time_ms, rejection.field, rejection.message, use.day, use.rows,
                 use.erasures, id);
    }
  };
  try {
    store.writer().write(apply);
  } catch (const StoreError&) {
    const auto state = campaign.state.lock();
    for (auto& [name, member] : state->members) member.is_activity_saved = false;
    throw;
  }
}

std::int64_t ensure_sensor(Database& db, std::int64_t campaign_id, const std::string& name, Origin origin) {
  if (const auto id = db.integer("SELECT id FROM sensor WHERE campaign_id = ? AND name = ?", campaign_id, name)) {
    return *id;
  }
  db.execute("INSERT INTO sensor (campaign_id, name, origin) VALUES (?, ?, ?)", campaign_id, name, name_of(origin));
  return db.last_id();
}

Member& add_member(CampaignState& state, std::int64_t id, const std::string& name, Origin origin) {
  if (Member* known = state.find(name)) return *known;
  Member& member = state.members[name];
  member = {.id = id, .sensor = std::make_shared<Sensor>(Sensor{.name = name}), .origin = origin};
  if (const auto earlier = state.unknown_senders.extract(name)) member.activity = earlier.mapped();
  return member;
}

void load_members(Database& db, std::int64_t campaign_id, CampaignState& state) {
  for (Query row = db.query("SELECT id, name, origin FROM sensor WHERE campaign_id = ?", campaign_id); row.step();) {
    Member& member = state.members[row.text(1)];
    member = {.id = row.integer(0),
              .sensor = std::make_shared<Sensor>(load_sensor(db, row.integer(0))),
              .origin = enum_at<Origin>(row, 2)};
    load_activity(db, member);
  }
}

}  // namespace crowdcal
