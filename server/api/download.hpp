#pragma once

#include <cstddef>
#include <string_view>

#include "proto/export.hpp"
#include "server/api/call.hpp"

namespace crowdcal {

inline constexpr std::size_t kPartBytes = 256 << 10;

// What ?from=, ?to= and ?format= ask for.
struct Download {
  TimeSpan span;
  ExportFormat format = ExportFormat::kCsv;
};

Result<Download, ApiError> download_of(const Call& call);
// The campaign with the sensors whose raw data the caller asks for, by ?sensor=, and may have.
Result<CampaignSnapshot, ApiError> readable_sensors(const Call& call);
// `name` is the file's, without its ending, and needs no quoting.
http::Response download_response(std::string_view name, ExportFormat format, http::Stream stream);

}  // namespace crowdcal
