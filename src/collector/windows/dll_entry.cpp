#include "base/windows/win32.h"

// NOLINTNEXTLINE(readability-identifier-naming): the C runtime's own entry point
extern "C" BOOL WINAPI DllMainCRTStartup(HINSTANCE module, DWORD reason, void* reserved);

// Windows tells a DLL that the process ends only after it has killed the other threads, perhaps
// within a lock that the C runtime's clean-up would then wait for. So none is done: the last
// records were written before that, by on_process_exit's handler.
extern "C" BOOL WINAPI warptrace_dll_entry(HINSTANCE module, DWORD reason, void* reserved) {
  const bool process_ends = reason == DLL_PROCESS_DETACH && reserved != nullptr;
  return process_ends ? TRUE : DllMainCRTStartup(module, reason, reserved);
}
