#include "symbols/host_stack.h"

#include "symbols/windows/symbol_session.h"

namespace warptrace {

ReturnAddresses capture_stack() {
  constexpr DWORD kDeepest = 192;
  ReturnAddresses addresses(kDeepest);
  addresses.resize(CaptureStackBackTrace(0, kDeepest, addresses.data(), nullptr));
  return addresses;
}

Stack describe_stack(const ReturnAddresses& addresses) {
  const SymbolSession symbols(GetCurrentProcess());
  Stack stack;
  for (void* address : addresses)
    stack.push_back(symbols.describe(reinterpret_cast<std::uintptr_t>(address) - 1));
  return stack;
}

Stack python_stack() { return {}; }

}  // namespace warptrace
