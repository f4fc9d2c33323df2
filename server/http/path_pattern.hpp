#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crowdcal::http {

// A path as OpenAPI writes it, such as /v1/campaigns/{campaign}. A name in braces stands for one segment.
class PathPattern {
 public:
  explicit PathPattern(std::string_view pattern);

  bool matches(std::span<const std::string> path) const;
  // The segment of a matching path that stands for `name`; empty if the pattern has no such name.
  std::string_view argument(std::span<const std::string> path, std::string_view name) const;

 private:
  struct Segment {
    std::string text;
    bool is_name = false;
  };

  std::vector<Segment> segments_;
};

}  // namespace crowdcal::http
