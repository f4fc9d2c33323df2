#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <future>

#include "proto/gzip.hpp"
#include "proto/json.hpp"
#include "proto/settings.hpp"
#include "proto/text/text.hpp"
#include "server/api/api.hpp"
#include "server/api/pages.hpp"
#include "server/jobs/scheduler.hpp"
#include "server/store/sensors.hpp"
#include "server/store/uploads.hpp"
#include "tests/fuzz/readings.hpp"
#include "tests/server/support/scratch.hpp"

namespace crowdcal::fuzz {
namespace {

constexpr std::string_view kAdminToken = "secret";

// The real routes over a real store with a few readings, but no socket.
struct Town {
  Town() {
    store.put_campaign("town", *decode_settings(R"({"every_s": 1e6, "quantities": {"pm25": {}}})"));
    const std::shared_ptr<Campaign> campaign = store.find_campaign("town");
    const DecodeResult readings = decode_csv(
        "sensor,time,lat,lon,pm25\na,1772438400,50.9,1.8,10\nb,1772438410,50.9,1.8,12\n", decode_options({}));
    REQUIRE(!append_upload(store, campaign, readings->batch, [](const std::exception_ptr& error) { REQUIRE(!error); }));
    enrol(store, *campaign, decode_roster("sensor,role\na,reference\n")->entries, false);
  }

  ScratchFolder folder;
  Store store{folder.path()};
  Pages pages{BaseMap{}};
  Scheduler scheduler{store, [](Campaign&, const RunOptions&) { return RunEnding{.state = RunState::kDone}; }, 1, 1};
  http::Workers workers{1};
  Api api{store, scheduler, pages, workers, {kAdminToken, "scraper"}, 10};
};

http::Response answer_to(const http::Admission& admission) {
  const auto answer = std::make_shared<std::promise<http::Response>>();
  std::future<http::Response> future = answer->get_future();
  admission.serve([answer](http::Response response) { answer->set_value(std::move(response)); });
  return future.get();
}

void check_response(http::Response response) {
  REQUIRE(response.status >= 200 && response.status < 500);
  while (response.stream && response.stream(response.body)) REQUIRE(response.body.size() < 1 << 20);
  for (const auto& [name, value] : response.headers) REQUIRE(printable(value) == value);
  if (response.content_type.ends_with("json")) REQUIRE(Json::accept(response.body));
}

// The options are the method and the target. The body is header lines, a blank line, and the request's own body.
std::optional<http::Request> request_in(const Input& input) {
  const std::size_t space = input.options.find(' ');
  http::Request request{.method = std::string(input.options.substr(0, space))};
  if (!http::parse_target(input.options.substr(space + 1), request)) return std::nullopt;
  const std::string_view headers = input.body.substr(0, input.body.find("\n\n"));
  for (const std::string& line : split_list(headers, "\n")) {
    const std::size_t colon = std::min(line.find(':'), line.size() - 1);
    request.headers.emplace_back(line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
  request.body = input.body.substr(std::min(headers.size() + 2, input.body.size()));
  return request;
}

bool may_hold_token(const http::Request& request) {
  const std::string_view header = request.header("authorization");
  const auto is_token = [](const auto& parameter) { return parameter.second == kAdminToken; };
  return header.ends_with(kAdminToken) || header.ends_with("scraper") ||
         same_but_for_case(header.substr(0, 5), "basic") || std::ranges::any_of(request.query, is_token);
}

bool is_open_to_all(const http::Request& request) {
  return std::ranges::any_of(routes(), [&](const Route& route) {
    return route.callers == kAnybody && http::PathPattern(route.path).matches(request.path);
  });
}

// Requests that write are admitted but not served, so that no input depends on those before it.
void check_request(const Input& input) {
  static Town town;
  const std::optional<http::Request> request = request_in(input);
  if (!request) return;
  const auto decision = town.api.admit(*request);
  if (const auto* refusal = std::get_if<http::Response>(&decision)) return check_response(*refusal);
  REQUIRE(may_hold_token(*request) || is_open_to_all(*request));
  if (request->method == "GET" || request->path == std::vector<std::string>{"query"}) {
    check_response(answer_to(std::get<http::Admission>(decision)));
  }
}

void check_gzip(const Input& input) {
  constexpr std::size_t kLimit = 100'000;
  const auto text = gunzip(input.body, kLimit);
  if (!is_taken(text)) return;
  REQUIRE(is_gzip(input.body) && text->size() <= kLimit && gunzip(input.body, text->size()));
  REQUIRE(text->empty() || gunzip(input.body, text->size() - 1).error().too_large);
  REQUIRE(!gunzip(input.body.substr(0, input.body.size() - 1), kLimit));
}

std::string gzipped(std::string_view text) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(text.data()), .avail_in = static_cast<uInt>(text.size())};
  REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END && deflateEnd(&stream) == Z_OK);
  return bytes.substr(0, stream.total_out);
}

// The body is compressed first, as two members, since chance does not make a right checksum.
void check_gzip_of(const Input& input) {
  const std::size_t cut = std::min(input.options.size(), input.body.size());
  const std::string bytes = gzipped(input.body.substr(0, cut)) + gzipped(input.body.substr(cut));
  const auto text = gunzip(bytes, input.body.size());
  REQUIRE(text && *text == input.body);
  check_gzip({.body = bytes});
}

constexpr auto kParsers =
    std::to_array<Parser>({{"request", check_request}, {"gzip", check_gzip}, {"deflate", check_gzip_of, true}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
