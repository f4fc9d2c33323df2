#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "proto/text/text.hpp"
#include "proto/text/time.hpp"
#include "server/api/routes.hpp"
#include "tests/server/support/server_test.hpp"

namespace crowdcal {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Access : public ServerTest {
 protected:
  int post_as(std::string_view sensor, std::string_view token) {
    return call("POST", "readings", fmt::format(R"({{"sensor": "{}", "time": 1772000000, "pm25": 1}})", sensor), token)
        .status;
  }
  std::string make_token(std::string_view request) { return json("POST", "tokens", request)["token"]; }
};

std::string target_for(const Route& route) {
  std::string target;
  for (const std::string& segment : split_list(route.path, "/")) {
    const bool is_name = segment.starts_with('{');
    target.append("/").append(!is_name                  ? segment
                              : segment == "{campaign}" ? "town"
                              : segment == "{sensor}"   ? "a"
                                                        : "1");
  }
  return route.campaign_parameter.empty() ? target : fmt::format("{}?{}=town", target, route.campaign_parameter);
}

TEST_F(Access, EveryRouteRefusesEveryTokenThatItDoesNotName) {
  const std::map<Callers, std::string> tokens = {{kSensor, enrol("a")},
                                                 {kGateway, make_token(R"({"kind": "gateway"})")},
                                                 {kJoinCode, make_token(R"({"kind": "join"})")}};
  const std::string neighbour = enrol("b");
  json("PUT", "/v1/campaigns/other", "{}");
  const std::string stranger = json("POST", "/v1/campaigns/other/sensors", "sensor\na")["sensors"][0]["token"];

  for (const Route& route : routes()) {
    if (route.callers == kAnybody) continue;
    const std::string target = target_for(route);
    SCOPED_TRACE(fmt::format("{} {}", route.method, target));
    const auto status = [&](std::string_view token) { return call(route.method, target, "", token).status; };
    EXPECT_EQ(status(""), 401);
    EXPECT_EQ(status("wrong"), 401);
    for (const auto& [kind, token] : tokens) EXPECT_EQ(status(token) == 403, (route.callers & kind) == 0) << kind;
    if (target.contains("town")) {
      EXPECT_EQ(status(stranger), 403);
    }
    if (route.path.contains("{sensor}")) {
      EXPECT_EQ(status(neighbour), 403);
    }
  }
}

TEST_F(Access, OneReadingInAnothersNameStoresNothing) {
  const std::string token = enrol("a");
  for (const char* forged_time : {"1772000000", "0"}) {
    EXPECT_EQ(
        call("POST", "readings", fmt::format("sensor,time,pm25\na,1772000000,1\nb,{},1", forged_time), token).status,
        403);
  }
  EXPECT_EQ(call("POST", "readings?sensor=b", "time,pm25\n1772000000,1", token).status, 403);
  EXPECT_EQ(call("POST", "/write?db=town", "air,sensor=b pm25=1", token).status, 403);
  EXPECT_THAT(exported(), IsEmpty());
  EXPECT_EQ(json("GET", "sensors")["sensors"].size(), 1);
}

TEST_F(Access, ASensorSeesOnlyItsOwnReadingsAndNotWhomItMet) {
  const std::string token = enrol("a");
  post_as("a", token);
  post_as("b", kAdminToken);
  EXPECT_THAT(exported("", token), testing::ElementsAre(testing::StartsWith("a,")));
  EXPECT_EQ(call("GET", "readings?sensor=b", "", token).status, 403);
  await_run(request_run());
  for (const char* path : {"sensors/a/calibration", "sensors/a/calibration/history"}) {
    EXPECT_TRUE(json("GET", path)["calibrations"][0].contains("hops"));
    const Json own = json("GET", path, "", token)["calibrations"][0];
    EXPECT_TRUE(own.contains("gain") && !own.contains("hops") && !own.contains("rendezvous"));
  }
}

TEST_F(Access, AGatewayMakesOrdinarySensorsAndWritesOnlyTheReferencesGranted) {
  enrol("north", "reference");
  enrol("south", "reference");
  const std::string gateway = make_token(R"({"kind": "gateway", "references": ["north"]})");
  for (int life = 0; life < 2; ++life, restart()) {
    EXPECT_EQ(post_as("new", gateway), 200);
    EXPECT_EQ(post_as("north", gateway), 200);
    EXPECT_EQ(post_as("south", gateway), 403);
    EXPECT_EQ(json("GET", "sensors/new")["role"], "sensor");
  }
  EXPECT_EQ(call("POST", "tokens", R"({"kind": "gateway", "references": ["nowhere"]})").status, 400);
  EXPECT_EQ(call("POST", "tokens", R"({"kind": "admin"})").status, 400);
}

TEST_F(Access, EnrollingAgainKeepsOldTokensButRotationAndRevocationEndThem) {
  const std::string first = enrol("a");
  const std::string second = enrol("a");
  EXPECT_EQ(post_as("a", first), 200);
  const std::string rotated = json("POST", "sensors/a/token")["token"];
  for (int life = 0; life < 2; ++life, restart()) {
    EXPECT_EQ(post_as("a", first), 401);
    EXPECT_EQ(post_as("a", second), 401);
    EXPECT_EQ(post_as("a", rotated), 200);
  }
  json("DELETE", "sensors/a/token");
  EXPECT_EQ(post_as("a", rotated), 401);
  EXPECT_EQ(exported().size(), 1);
}

TEST_F(Access, ATokenThatIsRevokedDuringAnUploadStoresNothing) {
  const std::string body = R"({"time": 1772000000, "pm25": 1})";
  const std::string request =
      request_text("POST", "/v1/campaigns/town/readings", body,
                   fmt::format("Authorization: Bearer {}\r\nExpect: 100-continue\r\n", enrol("stolen")));
  Link link(server->port());
  link.send(request.substr(0, request.size() - body.size()));
  ASSERT_EQ(link.receive_head().status, 100);
  EXPECT_EQ(call("DELETE", "sensors/stolen/token").status, 204);
  EXPECT_EQ(link.exchange(body).status, 401);
  EXPECT_THAT(exported("?sensor=stolen"), testing::IsEmpty());
}

TEST_F(Access, AJoinCodeEnrolsPhonesUntilItIsUsedUpOrRevoked) {
  const Json code = json("POST", "tokens", R"({"kind": "join", "uses": 2})");
  const std::string secret = code["token"];
  const Json phone = json("POST", "join", R"({"model": "SPS30"})", secret);
  const std::string name = phone["sensor"];
  EXPECT_EQ(call("POST", "join", R"({"role": "reference"})", secret).status, 400);
  restart();
  EXPECT_NE(json("POST", "join", "", secret)["sensor"], name);
  EXPECT_EQ(call("POST", "join", "", secret).status, 403);
  json("DELETE", fmt::format("tokens/{}", code["id"].get<int>()));
  EXPECT_EQ(call("POST", "join", "", secret).status, 401);

  EXPECT_EQ(post_as(name, phone["token"].get<std::string>()), 200);
  EXPECT_EQ(json("GET", "sensors/" + name)["origin"], "joined");
  EXPECT_EQ(json("GET", "sensors/" + name)["model"], "SPS30");
}

TEST_F(Access, ATokenExpires) {
  const std::string token =
      make_token(fmt::format(R"({{"kind": "gateway", "expires_at": "{}"}})", format_time(wall_clock_ms() + kDayMs)));
  EXPECT_EQ(post_as("a", token), 200);
  server->store().writer().write(
      [](Database& db) { db.execute("UPDATE token SET expires_ms = expires_ms - ?", kDayMs); });
  restart();
  EXPECT_EQ(post_as("a", token), 401);
}

TEST_F(Access, TokensDoNotOutliveTheirCampaign) {
  const std::string token = enrol("a");
  json("DELETE", "");
  json("PUT", "", "{}");
  enrol("a");
  EXPECT_EQ(post_as("a", token), 401);
}

TEST_F(Access, NoSecretIsStoredOrListed) {
  const std::string token = enrol("a");
  EXPECT_THAT(call("GET", "tokens").body, Not(HasSubstr(token)));
  server.reset();
  std::stringstream file;
  file << std::ifstream(folder.path() / "crowdcal.db").rdbuf();
  EXPECT_NE(file.str().find("town"), std::string::npos);
  EXPECT_EQ(file.str().find(token.substr(3)), std::string::npos);
}

TEST_F(Access, BrowsersOnOtherOriginsMayCall) {
  Received preflight = call("OPTIONS", "readings", "", "", "Origin: https://app.example\r\n");
  EXPECT_EQ(preflight.status, 204);
  EXPECT_THAT(preflight.headers["access-control-allow-headers"], HasSubstr("Authorization"));
  for (Received received : {preflight, call("GET", "readings"), call("GET", "readings", "", ""),
                            call("GET", "/nowhere"), call("PUT", "", std::string(1 << 20, ' '))}) {
    EXPECT_EQ(received.headers["access-control-allow-origin"], "*") << received.status;
    EXPECT_THAT(received.headers["access-control-expose-headers"], HasSubstr("ETag"));
  }
}

}  // namespace
}  // namespace crowdcal
