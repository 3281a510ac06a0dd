#pragma once

namespace warptrace {

// Takes the cache line from whichever core has it, without waiting for that. Any address will do.
inline void prefetch_for_writing(const void* address) {
#ifdef __x86_64__
  asm("prefetchw (%0)" : : "r"(address));  // the builtin needs -mprfchw; older CPUs ignore it
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace warptrace
