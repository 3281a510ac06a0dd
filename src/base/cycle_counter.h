#pragma once

#include <cstdint>

namespace warptrace {

// Counts at a steady rate if cycle_counter_is_reliable(). Arm's ticks every 1 to 40 ns.
inline std::uint64_t read_cycles() {
#ifdef __aarch64__
  std::uint64_t count = 0;
  // Without the barrier, the CPU may read it long before the instructions that precede it.
  asm volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
  return count;
#else
  return __builtin_ia32_rdtsc();
#endif
}

}  // namespace warptrace
