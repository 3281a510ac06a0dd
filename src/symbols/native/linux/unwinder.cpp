#include "symbols/native/unwinder.h"

#include <unwind.h>

namespace warptrace {
namespace {

struct Unwinding {
  std::uintptr_t anchor;
  const LoadedModule& boundary;
  std::vector<ReturnAddress> frames;
};

// x86-64 keeps the return address just below the caller's stack pointer.
[[gnu::no_sanitize("address")]] _Unwind_Reason_Code add_frame(_Unwind_Context* context,
                                                              void* data) {
  auto& unwinding = *static_cast<Unwinding*>(data);
  const std::uintptr_t address = _Unwind_GetIP(context);
  const std::uintptr_t stack_pointer = _Unwind_GetCFA(context);
  if (stack_pointer <= unwinding.anchor) return _URC_NO_REASON;
  if (address == 0) return _URC_END_OF_STACK;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): so the unwinder gives it
  const std::uintptr_t* slot = reinterpret_cast<const std::uintptr_t*>(stack_pointer) - 1;
  unwinding.frames.push_back({address, *slot == address ? slot : nullptr});
  return unwinding.boundary.holds(address) || unwinding.frames.size() == kMaxNativeFrames
             ? _URC_END_OF_STACK
             : _URC_NO_REASON;
}

}  // namespace

std::vector<ReturnAddress> unwind(const void* anchor, const LoadedModule& boundary) {
  Unwinding unwinding{reinterpret_cast<std::uintptr_t>(anchor), boundary};
  unwinding.frames.reserve(kMaxNativeFrames);  // nothing may be thrown through the unwinder
  _Unwind_Backtrace(add_frame, &unwinding);
  return std::move(unwinding.frames);
}

}  // namespace warptrace
