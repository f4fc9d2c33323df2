#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "server/api/fair_share.hpp"
#include "server/api/gate.hpp"
#include "server/api/traffic.hpp"
#include "server/http/service.hpp"
#include "server/http/workers.hpp"

namespace crowdcal {

// Takes each request to its route's handler, on the right thread, and turns whatever comes back into a response.
class Api final : public http::Service {
 public:
  // With more than `most_waiting` requests waiting for a worker, further ones get 503.
  Api(Store& store, Scheduler& scheduler, Pages& pages, http::Workers& workers, const OperatorTokens& tokens,
      std::size_t most_waiting);

  std::variant<http::Admission, http::Response> admit(const http::Request& request) override;
  http::Response refuse(const http::Request& request, int status, std::string_view detail) override;
  std::string_view common_headers() const override;

 private:
  struct Entry {
    const Route& route;
    http::PathPattern pattern;
  };

  const Entry* find(const http::Request& request) const;
  http::Response no_route(const http::Request& request) const;
  http::Response counted(const Route* route, http::Response response);
  void dispatch(const Route& route, Call call);

  Store& store_;
  Scheduler& scheduler_;
  Pages& pages_;
  http::Workers& workers_;
  Gate gate_;
  Traffic traffic_;
  FairShares shares_;
  std::size_t most_waiting_;
  std::vector<Entry> entries_;
};

}  // namespace crowdcal
