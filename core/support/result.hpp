#pragma once

#include <expected>
#include <string>

namespace crowdcal {

// An expected failure, in one sentence that names the cause and, where there is one, the way out.
struct Failure {
  std::string message;
};

// A value, or the reason why there is none.
template <class T, class Error = Failure>
using Result = std::expected<T, Error>;

}  // namespace crowdcal
