#include "server/heap.hpp"

#include <cstdlib>  // Says whether the C library is glibc.

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace crowdcal {

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);  // So that each thread can use what another freed.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_TOP_PAD, 64 << 20);  // Or other threads' heaps are still unmapped when they fall empty.
#endif
}

void let_heaps_shrink() {
#ifdef __GLIBC__
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // Where it would rise to by itself, had the line above not stopped that.
#endif
}

void give_back_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace crowdcal
