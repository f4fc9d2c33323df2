#pragma once

namespace crowdcal {

// Readies the process to serve: it may open as many connections as the system allows, its heaps shrink after use, and
// SIGINT and SIGTERM wait for await_stop_signal(). Call it before any thread starts.
void prepare_process();

// After it has returned, a second signal ends the process at once.
void await_stop_signal();

}  // namespace crowdcal
