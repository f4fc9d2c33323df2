#include "server/store/publication.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "server/api/download.hpp"
#include "server/api/pages.hpp"
#include "server/jobs/scheduler.hpp"

namespace crowdcal {
namespace {

// The same whether or not the campaign exists, which is not the public's to learn.
ApiError no_feed() { return {404, "There is no public feed under this name."}; }

std::optional<PublicRules> rules_of(const Call& call) {
  return call.campaign ? load_public_rules(call.store, call.campaign->id) : std::nullopt;
}

std::vector<QuantitySettings> quantities_of(const Call& call) {
  const std::shared_ptr<const Setup> setup = call.campaign->state.lock()->setup;
  return setup->settings.quantities;
}

std::optional<Member> member_of(const Call& call) {
  const auto state = call.campaign->state.lock();
  const Member* member = state->find(call.argument("sensor"));
  return member == nullptr ? std::nullopt : std::optional(*member);
}

bool is_fixed(const Sensor& sensor) { return !sensor.history.empty() && sensor.history.back().position; }

Answer change_shown_alone(Call& call, bool shown) {
  const std::optional<Member> member = member_of(call);
  if (!member) return no_such_sensor(call.argument("sensor"));
  if (shown && !is_fixed(*member->sensor)) {
    return ApiError{409, "Only a sensor that was enrolled with a fixed position can be shown alone."};
  }
  set_shown_alone(call.store, *call.campaign, member->id, shown);
  return http::Response{.status = 204};
}

// Writes a day of one quantity at a time.
struct Feed {
  bool operator()(std::string& out) {
    if (!std::exchange(has_begun, true)) writer.begin(out);
    for (; !parts.empty() && out.size() < kPartBytes; parts.pop_front()) {
      const auto [quantity, day] = parts.front();
      writer.write(out, quantities[quantity],
                   load_public_cells(*store, campaign_id, quantities[quantity].name, day, span));
    }
    if (parts.empty()) writer.end(out);
    return !parts.empty();
  }

  Store* store;
  std::int64_t campaign_id;
  std::vector<QuantitySettings> quantities;
  TimeSpan span;
  PublicWriter writer;
  std::deque<std::pair<std::size_t, std::int64_t>> parts;
  bool has_begun = false;
};

}  // namespace

Answer put_publication(Call& call) {
  const Result<PublicRules> rules = decode_public_rules(call.body);
  if (!rules) return ApiError{400, rules.error().message};
  save_public_rules(call.store, *call.campaign, *rules);
  call.scheduler.request(*call.campaign);
  return json_response(encode_public_rules(*rules));
}

Answer get_publication(Call& call) {
  const std::optional<PublicRules> rules = rules_of(call);
  return json_response(rules ? encode_public_rules(*rules) : "null");
}

Answer delete_publication(Call& call) {
  save_public_rules(call.store, *call.campaign, std::nullopt);
  return http::Response{.status = 204};
}

Answer get_participation(Call& call) {
  const std::optional<Member> member = member_of(call);
  if (!member) return no_such_sensor(call.argument("sensor"));
  return json_response(encode_participation({.quantities = quantities_of(call),
                                             .rules = rules_of(call),
                                             .approved = member->origin == Origin::kEnrolled,
                                             .fixed = is_fixed(*member->sensor),
                                             .shown_alone = is_shown_alone(call.store, member->id)}));
}

Answer put_shown_alone(Call& call) { return change_shown_alone(call, true); }

Answer delete_shown_alone(Call& call) { return change_shown_alone(call, false); }

Answer get_public(Call& call) {
  const std::optional<PublicRules> rules = rules_of(call);
  if (!rules) return no_feed();
  return json_response(
      encode_public_index(*rules, quantities_of(call), load_public_days(call.store, call.campaign->id)));
}

Answer get_public_cells(Call& call) {
  if (!rules_of(call)) return no_feed();
  if (auto problem = call.refuse_parameters_but({"quantity", "from", "to", "format"})) return *problem;
  const Result<Download, ApiError> download = download_of(call);
  if (!download) return download.error();

  Feed feed{&call.store, call.campaign->id, quantities_of(call), download->span, PublicWriter(download->format)};
  if (const std::optional<std::string> name = call.parameter("quantity")) {
    std::erase_if(feed.quantities, [&](const QuantitySettings& quantity) { return quantity.name != *name; });
    if (feed.quantities.empty()) return no_such_quantity(*name);
  }
  PublicDays days = load_public_days(call.store, call.campaign->id);
  for (std::size_t quantity = 0; quantity < feed.quantities.size(); ++quantity) {
    for (const std::int64_t day : days[feed.quantities[quantity].name]) feed.parts.emplace_back(quantity, day);
  }
  return download_response(
      call.campaign->name + "-public", download->format,
      [shared = std::make_shared<Feed>(std::move(feed))](std::string& out) { return (*shared)(out); });
}

}  // namespace crowdcal
