#pragma once

#include <span>

#include "core/calibration/crowd/changes.hpp"

namespace crowdcal::crowd {

// A sensor that is always off is simply calibrated. To move others it must be two-faced: it tells a station one thing
// and the crowd another, or follows one rider about with false values. And it must make up much of what its victim
// is compared with, or it is outvoted. The fit then bends to it, and its residuals show nothing.
//
// So the busiest peers of an instrument are each set against all its other peers together. Each search adds what it
// finds to `findings`, which has one entry for each sensor, and says whether it found any.

// A sensor that the references' other visitors contradict keeps its meetings with references, and none with the crowd.
bool find_sway_over_references(const Fit& fit, std::span<Findings> findings);

// A hub is a sensor in a third of a crowd's cells. While its own jumps and drift are not followed, all the others look
// wrong. If they cannot be, it too is kept from the crowd.
bool find_unsteady_hub(const Fit& fit, const Changes& changes, std::span<Findings> findings);

// Between two sensors it is not known which is wrong, and no matter: the pair's meetings are left out.
bool find_sway_over_sensors(const Fit& fit, std::span<Findings> findings);

}  // namespace crowdcal::crowd
