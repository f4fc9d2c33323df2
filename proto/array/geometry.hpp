#pragma once

#include <string>

#include "core/acoustic/array.hpp"
#include "proto/json_fwd.hpp"

namespace crowdcal {

Json point_json(const Point& point, int dimensions);
Json microphone_json(const LocatedMicrophone& microphone, int dimensions);
Json geometry_json(const Geometry& geometry);

// One row for each microphone. It reads back as anchors.
std::string geometry_csv(const Geometry& geometry);

}  // namespace crowdcal
