#include "cli/progress_bar.h"

#include <algorithm>
#include <chrono>

#include "base/terminal.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

ProgressBar::ProgressBar() {
  if (terminal_style(Output::kStderr).is_terminal) painter_ = std::thread([this] { show(); });
}

ProgressBar::~ProgressBar() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  done_changed_.notify_one();
  painter_.join();
}

Progress ProgressBar::step(std::string label, double from, double to) {
  const std::lock_guard lock(mutex_);
  label_ = std::move(label);
  share_ = from;
  return
      [this, from, to](double done) { share_ = from + (to - from) * std::clamp(done, 0.0, 1.0); };
}

// It overwrites itself with spaces, which also works on a terminal without escape sequences.
void ProgressBar::show() {
  using namespace std::chrono_literals;
  constexpr std::size_t kCells = 24;
  const std::size_t width = std::max<std::size_t>(terminal_style(Output::kStderr).width, 40) - 1;
  const auto paint = [width](const std::string& text) {
    const std::string line = elide(printable(text), width);
    write_output(Output::kStderr,
                 concat("\r", line, std::string(width - display_width(line), ' '), "\r"));
  };
  std::unique_lock lock(mutex_);
  const auto is_done = [this] { return is_done_; };
  if (done_changed_.wait_for(lock, 1s, is_done)) return;
  do {
    const double share = share_;
    const auto filled = static_cast<std::size_t>(share * kCells);
    paint(concat("[", std::string(filled, '#'), std::string(kCells - filled, ' '), "] ",
                 static_cast<int>(100 * share), "% ", label_));
  } while (!done_changed_.wait_for(lock, 100ms, is_done));
  paint("");
}

}  // namespace warptrace
