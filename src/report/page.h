#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/terminal.h"

namespace warptrace {

enum class Tone { kPlain, kStrong, kFaint, kWarning, kAccent };

// Lays text out for a terminal or a file. Everything that goes in is made printable here, so names
// from a trace cannot steer the terminal.
class Page {
 public:
  using Row = std::vector<std::string>;

  // As wide as the terminal, within what reads well; or exactly `width`.
  explicit Page(TerminalStyle style);
  Page(TerminalStyle style, std::size_t width) : style_(style), width_(width) {}

  std::size_t width() const { return width_; }
  bool has_unicode() const { return style_.unicode; }
  std::size_t line_count() const { return lines_; }
  const std::string& text() const { return text_; }

  // Adds to the current line, cut off at the page's edge.
  Page& put(std::string_view text, Tone tone = Tone::kPlain);
  // The same, filled up or cut to exactly `columns`.
  Page& cell(std::string_view text, std::size_t columns, Tone tone = Tone::kPlain);
  void end_line();

  // An empty line, unless the page is empty.
  void gap();

  // Ends the current line with `text`, wrapped so that further lines are indented by `indent`.
  void wrap(std::string_view text, std::size_t indent);

  // The first row is the heading. The first column is text and takes the room that is left; the
  // others are aligned to the right.
  void table(const std::vector<Row>& rows);

 private:
  TerminalStyle style_;
  std::size_t width_;
  std::string text_;
  std::size_t column_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace warptrace
