#pragma once

namespace crowdcal {

// For a command that works hard and then exits: freed memory is used again instead of being given back. Faulting in
// fresh pages would otherwise take a tenth of its time.
void keep_freed_memory();

// For the server. Otherwise each thread's heap stays as large as it has ever been.
void give_back_freed_memory();

}  // namespace crowdcal
