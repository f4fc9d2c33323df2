#pragma once

#include <unistd.h>

#include <tuple>

namespace crowdcal {

// Lowers the priority of the calling thread and of those that it starts. Only on Linux has each thread its own.
inline void yield_to_requests() {
#ifdef __linux__
  std::ignore = nice(5);
#endif
}

}  // namespace crowdcal
