#pragma once

#include <cstddef>
#include <functional>

namespace crowdcal {

// Calls task(0) to task(count - 1) on up to `threads` threads, the caller's among them, and rethrows a task's
// exception. Tasks that write only to their own slots give the same result with any number of threads.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

}  // namespace crowdcal
