#include "symbols/native/unwinder.h"

#include <unwind.h>

#include <utility>

#include "base/platform.h"
#include "symbols/native/linux/frame_records.h"

namespace warptrace {
namespace {

struct FramePlace {
  std::uintptr_t stack_pointer = 0;
  std::uintptr_t record = 0;  // on Arm, unless the function uses that register for something else
};

struct Unwinding {
  std::uintptr_t anchor;
  const LoadedModule& boundary;
  std::vector<ReturnAddress> frames;
  FramePlace callee;
};

// x86-64 keeps a return address just below the caller's stack pointer, and Arm in the callee's
// frame record. 0 if that does not lie in the callee's frame.
std::uintptr_t place_of_return_address(FramePlace callee, FramePlace caller) {
  if (!kAarch64) return caller.stack_pointer - sizeof(std::uintptr_t);
  const std::uintptr_t place = callee.record + kReturnAddressInRecord;
  return callee.record >= callee.stack_pointer && place < caller.stack_pointer ? place : 0;
}

[[gnu::no_sanitize("address")]] _Unwind_Reason_Code add_frame(_Unwind_Context* context,
                                                              void* data) {
  constexpr int kRecordRegister = 29;
  auto& unwinding = *static_cast<Unwinding*>(data);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (address == 0) return _URC_END_OF_STACK;
  const FramePlace own{_Unwind_GetCFA(context),
                       kAarch64 ? _Unwind_GetGR(context, kRecordRegister) : 0};
  const FramePlace callee = std::exchange(unwinding.callee, own);
  if (own.stack_pointer <= unwinding.anchor) return _URC_NO_REASON;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): so the unwinder gives it
  const auto* slot = reinterpret_cast<const std::uintptr_t*>(place_of_return_address(callee, own));
  const bool is_there =
      slot != nullptr && (*slot == address || without_signature(*slot) == address);
  unwinding.frames.push_back(is_there ? ReturnAddress{address, slot, *slot}
                                      : ReturnAddress{address});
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
