#include "process/windows/console_events.h"

#include <array>
#include <atomic>

#include "base/system.h"

namespace warptrace {
namespace {

std::atomic<Signal> latest = Signal::kInterrupt;
std::atomic<Time> keys_ignored_until = 0;

bool is_key(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

// Never closed, as a handler runs on a thread of its own, at any time.
HANDLE arrival() {
  static HANDLE event = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  return event;
}

BOOL WINAPI note_event(DWORD event) {
  if (!is_key(event)) return FALSE;
  latest = event == CTRL_C_EVENT ? Signal::kInterrupt : Signal::kQuit;
  SetEvent(arrival());
  return TRUE;
}

BOOL WINAPI ignore_late_key(DWORD event) {
  return is_key(event) && monotonic_time() < keys_ignored_until ? TRUE : FALSE;
}

}  // namespace

void ignore_keys_for_a_moment() {
  keys_ignored_until = monotonic_time() + kSecond;
  SetConsoleCtrlHandler(ignore_late_key, TRUE);
}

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
