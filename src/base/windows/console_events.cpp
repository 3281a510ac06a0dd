#include "base/windows/console_events.h"

#include <array>
#include <atomic>

namespace warptrace {
namespace {

std::atomic<Signal> latest = Signal::kInterrupt;

// Never closed, as a handler runs on a thread of its own, at any time.
HANDLE arrival() {
  static HANDLE event = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  return event;
}

BOOL WINAPI note_event(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
  latest = event == CTRL_C_EVENT ? Signal::kInterrupt : Signal::kQuit;
  SetEvent(arrival());
  return TRUE;
}

}  // namespace

ConsoleEvents::ConsoleEvents() {
  ResetEvent(arrival());
  SetConsoleCtrlHandler(note_event, TRUE);
}

ConsoleEvents::~ConsoleEvents() { SetConsoleCtrlHandler(note_event, FALSE); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it needs the handler
std::optional<Signal> ConsoleEvents::wait(Time timeout, HANDLE other) {
  const std::array<HANDLE, 2> awaited = {arrival(), other};
  const DWORD woken = WaitForMultipleObjects(other == nullptr ? 1 : 2, awaited.data(), FALSE,
                                             milliseconds(timeout));
  return woken == WAIT_OBJECT_0 ? std::optional(latest.load()) : std::nullopt;
}

}  // namespace warptrace
