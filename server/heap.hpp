#pragma once

namespace crowdcal {

// For a command that works hard and then exits: freed memory is used again instead of being given back. Faulting in
// fresh pages would otherwise take a tenth of its time.
void keep_freed_memory();

// For the server. Each thread's heap would otherwise stay as large as it has ever been, at its far end, which
// give_back_freed_memory() does not reach.
void let_heaps_shrink();

// Of the pieces that lie between those in use.
void give_back_freed_memory();

}  // namespace crowdcal
