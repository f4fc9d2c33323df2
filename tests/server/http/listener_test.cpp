#include "server/http/listener.hpp"

#include <gmock/gmock.h>

#include <future>
#include <list>
#include <optional>

#include "tests/server/support/link.hpp"
#include "tests/server/support/scratch.hpp"

namespace crowdcal {
namespace {

using namespace std::chrono_literals;

// Echoes bodies and query values, refuses /closed, streams /stream, /broken and /endless, and holds /slow back.
class Echo final : public http::Service {
 public:
  std::variant<http::Admission, http::Response> admit(const http::Request& request) override {
    const std::string name = request.path.empty() ? "" : request.path[0];
    if (name == "closed") return http::Response{.status = 403};
    return http::Admission{100'000, [this, name, &request](const http::Reply& reply) {
                             if (name == "slow") return held.set_value(reply);
                             if (name != "echo") return reply({.stream = stream(name)});
                             reply({.body = request.body + std::string(request.parameter("say").value_or(""))});
                           }};
  }
  http::Response refuse(const http::Request& /*request*/, int status, std::string_view /*detail*/) override {
    return {.status = status};
  }
  std::string_view common_headers() const override { return "Common: yes\r\n"; }

  std::promise<http::Reply> held;
  std::shared_ptr<int> stream_alive = std::make_shared<int>();

 private:
  http::Stream stream(const std::string& name) const {
    return [name, alive = stream_alive, parts = 0](std::string& out) mutable {
      if (name == "broken" && parts == 2) throw std::runtime_error("broken");
      out += name == "endless" ? std::string(1 << 16, 'x') : std::to_string(++parts);
      return parts < 3;
    };
  }
};

class Transport : public testing::Test {
 protected:
  std::uint16_t start(const http::Limits& limits = {}) {
    return listener.emplace("127.0.0.1", 0, limits, echo, workers).port();
  }

  Echo echo;
  http::Workers workers{1};
  std::optional<http::Listener> listener;
};

TEST_F(Transport, KeepsAConnectionAliveAndAnswersPipelinedRequestsInOrder) {
  Link link(start());
  link.send(request_text("POST", "/echo", "one") + request_text("POST", "/echo", "two"));
  EXPECT_EQ(link.receive().body, "one");
  EXPECT_EQ(link.receive().body, "two");
  Received last = link.exchange(request_text("POST", "/echo", "three", "Connection: close\r\n"));
  EXPECT_EQ(last.body, "three");
  EXPECT_EQ(last.headers["common"], "yes");
  EXPECT_TRUE(link.ends());
}

TEST_F(Transport, ReadsAChunkedRequestThatComesAByteAtATime) {
  Link link(start());
  const std::string request =
      "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n3;x=y\r\ncde\r\n0\r\n\r\n";
  for (const char byte : request) {
    link.send({&byte, 1});
    std::this_thread::sleep_for(200us);
  }
  EXPECT_EQ(link.receive().body, "abcde");
}

TEST_F(Transport, DecodesTheQuery) {
  EXPECT_EQ(Link(start()).exchange(request_text("GET", "/%65cho?say=a+b%2Bc%26d")).body, "a b+c&d");
}

TEST_F(Transport, AnswersHeadWithoutABody) {
  Link link(start());
  link.send(request_text("HEAD", "/echo?say=hello"));
  EXPECT_EQ(link.receive_head().headers["content-length"], "5");
  EXPECT_EQ(link.exchange(request_text("GET", "/echo?say=next")).body, "next");
}

TEST_F(Transport, SendsContinueOnlyForARequestThatItWillTake) {
  const std::uint16_t port = start();
  const auto announce = [](const std::string& path, int length) {
    return "POST " + path + " HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: " + std::to_string(length) +
           "\r\n\r\n";
  };
  Link link(port);
  EXPECT_EQ(link.exchange(announce("/echo", 2)).status, 100);
  EXPECT_EQ(link.exchange("hi").body, "hi");
  EXPECT_EQ(Link(port).exchange(announce("/closed", 2)).status, 403);
  EXPECT_EQ(Link(port).exchange(announce("/echo", 100'001)).status, 413);
}

TEST_F(Transport, RefusesWhatIsTooLargeEvenToAClientThatSendsItAllFirst) {
  const std::uint16_t port = start();
  EXPECT_EQ(Link(port).exchange(request_text("POST", "/echo", std::string(100'000, 'x'))).body.size(), 100'000);
  EXPECT_EQ(Link(port).exchange(request_text("POST", "/echo", std::string(8 << 20, 'x'))).status, 413);
  const std::string chunked = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(Link(port).exchange(chunked + "20000\r\n" + std::string(0x20000, 'x')).status, 413);
  EXPECT_EQ(Link(port).exchange(chunked + "1;" + std::string(40'000, 'x')).status, 431);
  EXPECT_EQ(Link(port).exchange(request_text("GET", "/echo", "", "A: " + std::string(20'000, 'x') + "\r\n")).status,
            431);
}

TEST_F(Transport, RefusesWhatIsNotHttpAndCloses) {
  const std::uint16_t port = start();
  for (const char* request :
       {"hello\r\n\r\n", "GET /%zz HTTP/1.1\r\n\r\n", "POST /echo HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        "POST /echo HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n"}) {
    Link link(port);
    EXPECT_EQ(link.exchange(request).status, 400) << request;
    EXPECT_TRUE(link.ends());
  }
}

TEST_F(Transport, NeverTakesARefusedBodyForTheNextRequest) {
  Link link(start());
  EXPECT_EQ(link.exchange(request_text("POST", "/closed", request_text("GET", "/echo"))).status, 403);
  EXPECT_TRUE(link.ends());
}

TEST_F(Transport, TimesOutIdleAndStalledClients) {
  const std::uint16_t port = start({.idle = 1s, .header = 50ms, .stall = 50ms});
  EXPECT_EQ(Link(port).exchange("GET /echo HT").status, 408);
  EXPECT_EQ(Link(port).exchange("POST /echo HTTP/1.1\r\nContent-Length: 5\r\n\r\nab").status, 408);
  Link deaf(port);
  deaf.send(request_text("GET", "/endless"));
  EXPECT_EQ(deaf.receive_head().status, 200);
  EXPECT_TRUE(eventually([&] { return echo.stream_alive.use_count() == 1; }));
  EXPECT_TRUE(Link(port).ends());
}

TEST_F(Transport, DoesNotTimeOutASlowHandler) {
  Link link(start({.header = 20ms, .stall = 20ms}));
  link.send(request_text("GET", "/slow"));
  const http::Reply reply = echo.held.get_future().get();
  std::this_thread::sleep_for(100ms);
  reply({.body = "late"});
  EXPECT_EQ(link.receive().body, "late");
}

TEST_F(Transport, ShowsWhetherAStreamIsWhole) {
  const std::uint16_t port = start();
  for (const std::string version : {"1.1", "1.0"}) {
    const Received whole = Link(port).exchange("GET /stream HTTP/" + version + "\r\n\r\n");
    EXPECT_EQ(whole.body, "123");
    EXPECT_TRUE(whole.is_whole);
    EXPECT_FALSE(Link(port).exchange("GET /broken HTTP/" + version + "\r\n\r\n").is_whole);
  }
}

TEST_F(Transport, ClosesTheLongestIdleConnectionToMakeRoom) {
  const std::uint16_t port = start({.connections = 2});
  Link oldest(port);
  EXPECT_EQ(oldest.exchange(request_text("GET", "/echo")).status, 200);
  Link newer(port);
  EXPECT_EQ(newer.exchange(request_text("GET", "/echo")).status, 200);
  EXPECT_EQ(Link(port).exchange(request_text("GET", "/echo")).status, 200);
  EXPECT_TRUE(oldest.ends());
  EXPECT_EQ(newer.exchange(request_text("GET", "/echo")).status, 200);
}

// Once it has been told to go on, the server is waiting for its body.
void begin_upload(Link& link) {
  link.send("POST /echo HTTP/1.1\r\nContent-Length: 4\r\nExpect: 100-continue\r\n\r\n");
  EXPECT_EQ(link.receive_head().status, 100);
}

TEST_F(Transport, SparesAnUploadWhileIdleConnectionsCanMakeRoom) {
  const std::uint16_t port = start({.connections = 16});
  Link phone(port);
  begin_upload(phone);
  std::list<Link> idle;
  while (idle.size() < 64) idle.emplace_back(port);
  EXPECT_EQ(Link(port).exchange(request_text("GET", "/echo")).status, 200);
  EXPECT_EQ(phone.exchange("body").body, "body");
}

TEST_F(Transport, ClosesTheLongestStalledUploadWhenThereIsNothingElse) {
  const std::uint16_t port = start({.connections = 16});
  std::list<Link> stalled;
  while (stalled.size() < 16) begin_upload(stalled.emplace_back(port));
  EXPECT_EQ(Link(port).exchange(request_text("GET", "/echo")).status, 200);
  EXPECT_TRUE(stalled.front().ends());
  EXPECT_EQ(stalled.back().exchange("body").body, "body");
}

TEST_F(Transport, CutsOffReadersThatHoldTooManyAnswersInMemory) {
  const std::uint16_t port = start({.answers_in_memory_bytes = 8 << 20});
  std::list<Link> deaf;
  while (deaf.size() < 20) {
    deaf.emplace_back(port).send(request_text("GET", "/endless"));
    EXPECT_EQ(deaf.back().receive_head().status, 200);
  }
  EXPECT_TRUE(eventually([&] { return echo.stream_alive.use_count() <= 1 + 8; }));
  EXPECT_GE(echo.stream_alive.use_count(), 1 + 4);
}

TEST_F(Transport, BoundsTheBodiesInMemoryButLetsSmallOnesThrough) {
  const std::uint16_t port = start({.bodies_in_memory_bytes = 100'000});
  const std::string body(60'000, 'x');
  Link holder(port);
  holder.send(request_text("POST", "/slow", body));
  const http::Reply reply = echo.held.get_future().get();
  EXPECT_EQ(Link(port).exchange(request_text("POST", "/echo", body)).status, 503);
  EXPECT_EQ(Link(port).exchange(request_text("POST", "/echo", "small")).status, 200);
  reply({});
  EXPECT_EQ(holder.receive().status, 200);
  EXPECT_EQ(Link(port).exchange(request_text("POST", "/echo", body)).status, 200);
}

TEST_F(Transport, FinishesRequestsInFlightWhenItStops) {
  const std::uint16_t port = start();
  Link idle(port);
  Link busy(port);
  busy.send(request_text("GET", "/slow"));
  const http::Reply reply = echo.held.get_future().get();
  const std::jthread stopper([&] { listener.reset(); });
  EXPECT_TRUE(idle.ends());
  EXPECT_FALSE(Link(port).is_connected());
  reply({.body = "finished"});
  Received received = busy.receive();
  EXPECT_EQ(received.body, "finished");
  EXPECT_EQ(received.headers["connection"], "close");
}

TEST_F(Transport, StopsDespiteAClientThatNeverReads) {
  Link deaf(start({.drain = 50ms}));
  deaf.send(request_text("GET", "/endless"));
  Received received = deaf.receive_head();
  listener.reset();
  deaf.receive_body(received);
  EXPECT_FALSE(received.is_whole);
}

}  // namespace
}  // namespace crowdcal
