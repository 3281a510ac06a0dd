#include "process/screen.h"

#include <utility>

#include "base/terminal.h"
#include "process/standard_streams.h"
#include "process/windows/console_events.h"

namespace warptrace {

struct Foreground::State {
  ConsoleEvents events;
  bool takes_screen = false;
  HANDLE keyboard = nullptr;
  ScreenSize size;

  bool was_q_pressed() const {
    bool was_pressed = false;
    INPUT_RECORD input{};
    for (DWORD count = 0; GetNumberOfConsoleInputEvents(keyboard, &count) != 0 && count > 0 &&
                          ReadConsoleInputW(keyboard, &input, 1, &count) != 0;) {
      was_pressed |= input.EventType == KEY_EVENT && input.Event.KeyEvent.uChar.UnicodeChar == L'q';
    }
    return was_pressed;
  }
};

Foreground::Foreground(bool takes_screen) : state_(std::make_unique<State>()) {
  state_->takes_screen = takes_screen;
  if (!takes_screen) return;
  DWORD mode = 0;
  if (GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0)
    state_->keyboard = GetStdHandle(STD_INPUT_HANDLE);
  if (HANDLE screen = GetStdHandle(STD_OUTPUT_HANDLE); GetConsoleMode(screen, &mode) != 0)
    SetConsoleMode(screen, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  write_output(Output::kStdout, kEnterScreen);
}

Foreground::~Foreground() {
  if (state_->takes_screen) write_output(Output::kStdout, kLeaveScreen);
}

Foreground::Event Foreground::wait(Time timeout) {
  if (state_->events.wait(timeout, state_->keyboard) || state_->was_q_pressed())
    return Event::kQuit;
  const ScreenSize now = size();
  return std::exchange(state_->size, now) == now ? Event::kNothing : Event::kRedraw;
}

bool Foreground::has_terminal() { return true; }

ScreenSize Foreground::size() {
  const WindowSize window = window_size();
  return {window.columns, window.rows};
}

}  // namespace warptrace
