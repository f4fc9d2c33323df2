#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/acoustic/array.hpp"
#include "proto/json_fwd.hpp"
#include "proto/records.hpp"

namespace crowdcal {

Json point_json(const Point& point, int dimensions);
Json geometry_json(const Geometry& geometry);

// A store keeps each microphone's record apart from the rest, so that it can serve or erase one alone.
std::string encode_microphone(const LocatedMicrophone& microphone, int dimensions);
std::string encode_geometry_summary(const Geometry& geometry);
std::string join_geometry(std::string_view summary, std::span<const std::string> microphones);
// An encoded object with `run` and `computed_at` added.
std::string with_run(std::string_view object, const RecordContext& context);

// One row for each microphone. It reads back as anchors.
std::string geometry_csv(const Geometry& geometry);

}  // namespace crowdcal
