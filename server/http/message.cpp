#include "server/http/message.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

namespace crowdcal::http {
namespace {

std::optional<std::string_view> value_named(const Pairs& pairs, std::string_view name) {
  for (const auto& [key, value] : pairs) {
    if (key == name) return value;
  }
  return std::nullopt;
}

}  // namespace

std::string_view Request::header(std::string_view lower_case_name) const {
  return value_named(headers, lower_case_name).value_or("");
}

std::optional<std::string_view> Request::parameter(std::string_view name) const { return value_named(query, name); }

bool parse_target(std::string_view target, Request& request) {
  const auto url =
      target.starts_with('/') ? boost::urls::parse_origin_form(target) : boost::urls::parse_absolute_uri(target);
  if (!url) return false;
  for (std::string segment : url->segments()) request.path.push_back(std::move(segment));
  for (auto parameter : url->params()) request.query.emplace_back(std::move(parameter.key), std::move(parameter.value));
  return true;
}

}  // namespace crowdcal::http
