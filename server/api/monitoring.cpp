#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "server/api/handlers.hpp"
#include "server/api/traffic.hpp"

namespace crowdcal {
namespace {

namespace fs = std::filesystem;

struct CampaignMetric {
  std::string_view name;
  std::string_view help;
  std::int64_t (*value)(const CampaignState&);
};

std::int64_t sum_of(const CampaignState& state, std::int64_t Activity::* count) {
  std::int64_t sum = 0;
  for (const auto& [name, member] : state.members) sum += member.activity.*count;
  return sum;
}

std::int64_t last_contact_s(const CampaignState& state) {
  std::int64_t last_ms = 0;
  for (const auto& [name, member] : state.members) last_ms = std::max(last_ms, member.activity.last_contact_ms);
  return last_ms / 1000;
}

std::int64_t oldest_calibration_s(const CampaignState& state) {
  std::int64_t oldest_ms = kAfterAll;
  for (const QuantitySettings& quantity : state.setup->settings.quantities) {
    const auto result = state.results.find(quantity.name);
    oldest_ms = std::min(oldest_ms, result == state.results.end() ? 0 : result->second->computed_at_ms);
  }
  return oldest_ms == kAfterAll ? 0 : oldest_ms / 1000;
}

constexpr auto kCampaignMetrics = std::to_array<CampaignMetric>({
    {"sensors", "Sensors, references included.",
     [](const CampaignState& state) -> std::int64_t { return std::ssize(state.members); }},
    {"rows_accepted_total", "Rows stored.",
     [](const CampaignState& state) { return sum_of(state, &Activity::accepted); }},
    {"rows_rejected_total", "Known sensors' rows that were rejected.",
     [](const CampaignState& state) { return sum_of(state, &Activity::rejected); }},
    {"last_upload_timestamp_seconds", "When a sensor last made contact, or 0.", last_contact_s},
    {"unmerged_bytes", "Uploads that wait for a merge.",
     [](const CampaignState& state) { return static_cast<std::int64_t>(state.backlog_bytes); }},
    {"unfinished_runs", "Runs that are queued or running.",
     [](const CampaignState& state) -> std::int64_t { return state.unfinished_runs; }},
    {"calibrated_timestamp_seconds", "When the stalest quantity was last calibrated, or 0.", oldest_calibration_s},
});

std::string_view type_of(std::string_view name) { return name.ends_with("_total") ? "counter" : "gauge"; }

std::uint64_t size_or_zero(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  return error ? 0 : size;
}

void append_store_metrics(std::string& out, Store& store) {
  const auto add = [&](std::string_view name, std::string_view help, std::uint64_t value) {
    append_metric_head(out, name, type_of(name), help);
    out += fmt::format("crowdcal_{} {}\n", name, value);
  };
  const fs::path file = store.folder().database_file();
  add("database_bytes", "The database file.", size_or_zero(file));
  add("wal_bytes", "The write-ahead log.", size_or_zero(file.string() + "-wal"));
  add("disk_available_bytes", "Room left on the data folder's disk.", fs::space(file).available);
  add("disk_failing", "1 while writes fail for a full or failing disk.", store.writer().is_disk_failing() ? 1 : 0);
  add("disk_failures_total", "Writes that failed for a full or failing disk.", store.writer().disk_failures());
  add("damaged_reads_total", "Times that a damaged block, upload or calibration was left out.", store.damaged_reads());
  add("queued_bytes", "Uploads that wait for their commit.", store.queued_bytes());
}

}  // namespace

Answer get_ready(Call& call) {
  if (call.store.writer().is_disk_failing())
    return ApiError{503, "The disk is full or failing, so nothing can be stored."};
  return json_response(R"({"status":"ready"})");
}

// A campaign's name needs no escaping.
Answer get_metrics(Call& call) {
  std::string out;
  append_store_metrics(out, call.store);
  const std::vector<std::shared_ptr<Campaign>> campaigns = call.store.campaigns();
  for (const CampaignMetric& metric : kCampaignMetrics) {
    append_metric_head(out, metric.name, type_of(metric.name), metric.help);
    for (const std::shared_ptr<Campaign>& campaign : campaigns) {
      out += fmt::format("crowdcal_{}{{campaign=\"{}\"}} {}\n", metric.name, campaign->name,
                         metric.value(*campaign->state.lock()));
    }
  }
  call.traffic->append_metrics(out);
  return http::Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                        .body = std::move(out),
                        .headers = {{"Cache-Control", "no-store"}}};
}

}  // namespace crowdcal
