// Our own streams as plain bytes, for passing them on. Text for the user goes through terminal.h.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "process/running_program.h"

namespace warptrace {

// What has come on stdin: "" if nothing did in time, and nothing at the end. A job in the
// background leaves the terminal's input alone.
std::optional<std::string> read_input(Time timeout);

// Returns why not everything was written. A reader that has gone is broken_pipe, and no signal.
std::error_code try_write_bytes(OutputPipe output, std::string_view bytes);

// For streams to another part of warptrace, where every failure means that the reader has gone.
inline bool write_bytes(OutputPipe output, std::string_view bytes) {
  return !try_write_bytes(output, bytes);
}

// Lets the reader see the end.
void close_stdout();

// Takes over the side channel that our parent has made, so that write_bytes reaches it and our
// children do not get it. Throws Error if there is none.
void claim_side_channel();

// Whether stdin is a terminal whose keys can be passed on one by one, and we are in its foreground.
bool has_keyboard();

// Of the terminal on stdout or stderr.
WindowSize window_size();

// While one exists, keys reach read_input at once and are not shown. Ctrl+C and Ctrl+Z still act.
class RawKeyboard {
 public:
  RawKeyboard();
  RawKeyboard(const RawKeyboard&) = delete;
  RawKeyboard& operator=(const RawKeyboard&) = delete;
  ~RawKeyboard();

 private:
  struct Saved;
  std::unique_ptr<Saved> saved_;
};

}  // namespace warptrace
