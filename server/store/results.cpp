#include "server/store/results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/records.hpp"
#include "proto/settings.hpp"
#include "server/log.hpp"
#include "server/store/bytes.hpp"
#include "server/store/calibration_codec.hpp"

namespace crowdcal {
namespace {

// An outcome made ready on the run's own thread, so that the writer has only to copy bytes.
struct PreparedOutcome {
  struct Row {
    std::int64_t sensor_id = 0;
    Status status = Status::kUncalibrated;
    Line line;
    std::string bytes;
  };

  std::string quantity;
  std::string report;
  std::vector<Row> rows;
  std::shared_ptr<QuantityResult> result;  // Null if the quantity failed.
};

PreparedOutcome prepare(const CampaignSnapshot& snapshot, Outcome outcome) {
  PreparedOutcome prepared{.quantity = outcome.quantity, .report = encode_report(outcome)};
  if (!outcome.failure.empty()) return prepared;
  prepared.result = std::make_shared<QuantityResult>();
  for (std::size_t index = 0; index < outcome.calibrations.size(); ++index) {
    Calibration& calibration = outcome.calibrations[index];
    const CampaignSnapshot::Entry& entry = snapshot.sensors.at(index);
    prepared.rows.push_back({entry.id, calibration.status, calibration.latest(), encode_calibration(calibration)});
    prepared.result->by_sensor.emplace(entry.sensor->name, std::move(calibration));
  }
  return prepared;
}

void save(Database& db, std::int64_t run_id, const PreparedOutcome& outcome) {
  db.execute("INSERT INTO outcome (run_id, quantity, succeeded, report) VALUES (?, ?, ?, ?)", run_id, outcome.quantity,
             outcome.result != nullptr, outcome.report);
  const std::int64_t outcome_id = db.last_id();
  for (const PreparedOutcome::Row& row : outcome.rows) {
    db.execute("INSERT INTO calibration (outcome_id, sensor_id, status, offset, gain, data) VALUES (?, ?, ?, ?, ?, ?)",
               outcome_id, row.sensor_id, name_of(row.status), row.line.offset, row.line.gain, Blob{row.bytes});
  }
}

void add_calibration(Store& store, QuantityResult& result, std::string_view bytes) try {
  Calibration calibration = decode_calibration(bytes);
  std::string sensor = calibration.sensor;
  result.by_sensor.emplace(std::move(sensor), std::move(calibration));
} catch (const DamagedData&) {
  ++store.damaged_reads();
  log_error("a calibration is damaged; crowdcal check says whose it is", {{"run", result.run}});
}

// From a row that starts with the run's number and finishing time.
std::shared_ptr<QuantityResult> empty_result(const Query& row) {
  return std::make_shared<QuantityResult>(QuantityResult{.run = row.integer(0), .computed_at_ms = row.integer(1)});
}

// From rows of the run's number and finishing time, the quantity, and the outcome's id.
ResultsByQuantity results_in(Store& store, Database& db, Query outcomes) {
  ResultsByQuantity results;
  while (outcomes.step()) {
    const std::shared_ptr<QuantityResult> result = empty_result(outcomes);
    Query row = db.query("SELECT data FROM calibration WHERE outcome_id = ?", outcomes.integer(3));
    while (row.step()) add_calibration(store, *result, row.bytes(0));
    results.emplace(outcomes.text(2), result);
  }
  return results;
}

void drop_quantities_without_result(RunResults& run) {
  std::erase_if(run.quantities, [&](const QuantitySettings& quantity) { return !run.results.contains(quantity.name); });
}

}  // namespace

RunEnding calibration_ending(const CampaignSnapshot& snapshot, std::vector<Outcome> outcomes) {
  RunEnding ending{.state = outcomes.empty() ? RunState::kDone : RunState::kFailed, .revision = snapshot.revision};
  const auto prepared = std::make_shared<std::vector<PreparedOutcome>>();
  for (Outcome& outcome : outcomes) {
    if (outcome.failure.empty()) {
      ending.state = RunState::kDone;
    } else {
      ending.error += fmt::format("{}{}: {}", ending.error.empty() ? "" : " ", outcome.quantity, outcome.failure);
    }
    prepared->push_back(prepare(snapshot, std::move(outcome)));
  }
  ending.save = [prepared, settings = encode_settings(snapshot.setup->settings)](Database& db, std::int64_t run_id) {
    db.execute("UPDATE run SET settings = ? WHERE id = ?", settings, run_id);
    for (const PreparedOutcome& outcome : *prepared) save(db, run_id, outcome);
  };
  ending.publish = [prepared](CampaignState& state, std::int64_t run, std::int64_t finished_ms) {
    for (const PreparedOutcome& outcome : *prepared) {
      if (!outcome.result) continue;
      outcome.result->run = run;
      outcome.result->computed_at_ms = finished_ms;
      state.results[outcome.quantity] = outcome.result;
    }
    state.forget_cached_answers();
  };
  return ending;
}

std::optional<RunResults> load_results(Store& store, const Campaign& campaign, std::int64_t run) {
  std::optional<RunResults> found;
  store.read([&](Database& db) {
    Query row =
        db.query("SELECT id, settings FROM run WHERE campaign_id = ? AND number = ? AND kept AND state = 'done'",
                 campaign.id, run);
    if (!row.step()) return;
    found = {stored_settings(row.bytes(1)).quantities,
             results_in(store, db,
                        db.query("SELECT number, finished_ms, quantity, outcome.id FROM outcome "
                                 "JOIN run ON run.id = run_id WHERE run_id = ? AND succeeded",
                                 row.integer(0)))};
    drop_quantities_without_result(*found);
  });
  return found;
}

std::vector<RunResults> load_history(Store& store, std::int64_t sensor_id) {
  std::vector<RunResults> history;
  store.read([&](Database& db) {
    Query row = db.query(
        "SELECT number, finished_ms, quantity, data, settings FROM calibration JOIN outcome ON outcome.id = outcome_id "
        "JOIN run ON run.id = run_id WHERE sensor_id = ? ORDER BY number",
        sensor_id);
    for (std::int64_t run = 0; row.step(); run = row.integer(0)) {
      if (row.integer(0) != run) history.push_back({.quantities = stored_settings(row.bytes(4)).quantities});
      const std::shared_ptr<QuantityResult> result = empty_result(row);
      add_calibration(store, *result, row.bytes(3));
      history.back().results.emplace(row.text(2), result);
    }
  });
  std::ranges::for_each(history, drop_quantities_without_result);
  return history;
}

ResultsByQuantity load_last_good_results(Store& store, Database& db, std::int64_t campaign_id) {
  // Beside max(), SQLite takes the other columns from the row that holds the maximum.
  return results_in(store, db,
                    db.query("SELECT max(number), finished_ms, quantity, outcome.id FROM run "
                             "JOIN outcome ON run_id = run.id WHERE campaign_id = ? AND succeeded GROUP BY quantity",
                             campaign_id));
}

}  // namespace crowdcal
