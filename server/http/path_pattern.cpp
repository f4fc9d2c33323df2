#include "server/http/path_pattern.hpp"

#include <algorithm>

namespace crowdcal::http {

PathPattern::PathPattern(std::string_view pattern) {
  while (pattern.size() > 1) {
    pattern.remove_prefix(1);
    const std::string_view text = pattern.substr(0, pattern.find('/'));
    const bool is_name = text.starts_with('{');
    segments_.push_back({std::string(is_name ? text.substr(1, text.size() - 2) : text), is_name});
    pattern.remove_prefix(text.size());
  }
}

bool PathPattern::matches(std::span<const std::string> path) const {
  return std::ranges::equal(segments_, path, [](const Segment& segment, const std::string& given) {
    return segment.is_name ? !given.empty() : segment.text == given;
  });
}

std::string_view PathPattern::argument(std::span<const std::string> path, std::string_view name) const {
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    if (segments_[index].is_name && segments_[index].text == name) return path[index];
  }
  return {};
}

}  // namespace crowdcal::http
