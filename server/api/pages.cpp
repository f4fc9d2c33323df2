#include "server/api/pages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/text/text.hpp"
#include "server/web/assets.hpp"

namespace crowdcal {
namespace {

// The scheme and host of a template such as https://{s}.tiles.example/{z}/{x}/{y}.png, as a policy writes them.
std::string tile_source(std::string_view url) {
  if (url.empty()) return "";
  const std::string_view scheme = url.starts_with("http://") ? "http://" : "https://";
  std::string_view host = url.substr(std::min(scheme.size(), url.size()));
  host = host.substr(0, host.find('/'));
  const bool has_subdomains = host.starts_with("{s}.");
  if (has_subdomains) host.remove_prefix(4);
  const auto fits_host = [](char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == ':'; };
  if (!url.starts_with(scheme) || host.empty() || !std::ranges::all_of(host, fits_host) || !url.contains("{z}")) {
    throw std::runtime_error(
        fmt::format("the base map {} is not a template such as https://HOST/{{z}}/{{x}}/{{y}}.png", in_quotes(url)));
  }
  return fmt::format(" {}{}{}", scheme, has_subdomains ? "*." : "", host);
}

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

Answer serve(const Call& call, std::string_view name) {
  const auto asset = std::ranges::find(assets(), name, &Asset::name);
  if (asset == assets().end()) return ApiError{404, "There is no such file."};
  http::Pairs headers = {{"ETag", std::string(asset->etag)},
                         {"Cache-Control", "no-cache"},
                         {"Content-Security-Policy", call.pages->policy},
                         {"Referrer-Policy", "strict-origin"},
                         {"Service-Worker-Allowed", "/"}};
  if (call.request.header("if-none-match").contains(asset->etag)) {
    return http::Response{.status = 304, .headers = std::move(headers)};
  }
  return http::Response{
      .content_type = content_type_of(name), .body = std::string(asset->bytes), .headers = std::move(headers)};
}

}  // namespace

Pages::Pages(BaseMap tiles)
    : base_map(std::move(tiles)),
      policy(fmt::format("default-src 'self'; img-src 'self' data:{}; object-src 'none'; base-uri 'none'; "
                         "form-action 'none'; frame-ancestors 'none'",
                         tile_source(base_map.url))) {}

Answer get_page(Call& call) {
  return serve(call, (call.request.path.empty() ? "organiser" : call.request.path[0]) + ".html");
}

Answer get_asset(Call& call) { return serve(call, call.argument("file")); }

Answer get_base_map(Call& call) { return json_response(encode_base_map(call.pages->base_map)); }

}  // namespace crowdcal
