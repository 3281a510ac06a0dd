// What a program needs that runs until the user ends it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"

namespace warptrace {

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t rows = 24;

  bool operator==(const ScreenSize&) const = default;
};

// While one exists, Ctrl+C and a request to end do not kill us, but are reported by wait(). With
// `takes_screen`, stdout's terminal shows a screen of ours, which is gone afterwards and during
// Ctrl+Z.
class Foreground {
 public:
  enum class Event { kNothing, kRedraw, kQuit };

  explicit Foreground(bool takes_screen);
  Foreground(const Foreground&) = delete;
  Foreground& operator=(const Foreground&) = delete;
  ~Foreground();

  Event wait(Time timeout);

  // False for a job in the background, which would be stopped for touching the terminal.
  static bool has_terminal();
  static ScreenSize size();
  // Replaces all that is shown.
  static void show(std::string_view lines);

 private:
  // Without a cursor, and without wrapping.
  static constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
  static constexpr std::string_view kLeaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
